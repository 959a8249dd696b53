from datetime import UTC, datetime


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def values(facts, relation=None):
    return sorted(fact.value for fact in facts if fact.value and relation in (None, fact.relation))


def triples(facts):
    return {(fact.subject, fact.relation, fact.value) for fact in facts}


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file()).lower()


def homes(user, **options):
    return {fact.value.title(): fact.status for fact in user.facts(**options) if fact.relation == "lives_in"}

"""The relations whose meaning is known. Any other is many-valued, and only a verdict or its own denial ends it."""

import re
from dataclasses import dataclass
from typing import Final


@dataclass(frozen=True, slots=True)
class Relation:
    family: str
    """Relations of one family contradict each other on the same value, as likes and dislikes do."""
    category: str = "profile"
    importance: float = 0.5
    one_valued: bool = False
    cues: str = ""
    """Words with which people ask about it."""
    by_value: bool = True
    """Whether two statements with one value are one fact. Two things that each cost 500 are not."""


_TASTE: Final = "like love enjoy taste prefer preference favorite fan hobby hobbies interest dislike hate"
_JOB: Final = "work job employer company career profession occupation office"

SAME_AS: Final = "same_as"
"""Its value is another name for its subject."""

KNOWN: Final = {
    SAME_AS: Relation(SAME_AS, importance=0.2),
    "name": Relation("name", "profile", 1.0, True, "name called nickname"),
    "lives_in": Relation("lives_in", "profile", 0.9, True, "live home city town country based move address nearby"),
    "works_at": Relation("works_at", "profile", 0.9, True, _JOB),
    "works_as": Relation("works_as", "profile", 0.85, True, _JOB),
    "also_works_at": Relation("also_works_at", "profile", 0.7, False, _JOB),
    "also_works_as": Relation("also_works_as", "profile", 0.7, False, _JOB),
    "works_in": Relation("works_in", "profile", 0.7, False, _JOB),
    "works_on": Relation("works_on", "projects", 0.6, False, "project"),
    "age": Relation("age", "profile", 0.8, True, "age old"),
    "birthday": Relation("birthday", "profile", 0.8, True, "birthday born"),
    "born_in": Relation("born_in", "profile", 0.7, True, "born birthplace hometown"),
    "comes_from": Relation("comes_from", "profile", 0.7, False, "hometown origin originally"),
    "grew_up_in": Relation("grew_up_in", "profile", 0.7, False, "hometown childhood grow"),
    "dwelling": Relation("dwelling", "profile", 0.6, True, "live home house"),
    "lives_with": Relation("lives_with", "relationships", 0.6, False, "live"),
    "located_in": Relation("located_in", "profile", 0.5, True, "city town country located based"),
    "marital_status": Relation("marital_status", "relationships", 0.8, True, "married single relationship"),
    "diet": Relation("diet", "preferences", 0.9, True, "diet eat food recipe dinner lunch meal restaurant cook"),
    "allergic_to": Relation("allergic_to", "profile", 0.95, False, "allergy allergic eat food recipe dinner meal"),
    "studies": Relation("studies", "profile", 0.7, False, "study degree major"),
    "studies_at": Relation("studies_at", "profile", 0.75, True, "study school university college"),
    "speaks": Relation("speaks", "profile", 0.7, False, "speak language"),
    "likes": Relation("likes", "preferences", 0.6, False, _TASTE),
    "dislikes": Relation("likes", "preferences", 0.6, False, _TASTE),
    "fears": Relation("fears", "preferences", 0.6, False, "afraid fear scared"),
    "has": Relation("has", "profile", 0.55, False, "own"),
    "has_no": Relation("has", "profile", 0.5, False, "own"),
    "is": Relation("is", "profile", 0.55),
    "is_not": Relation("is", "profile", 0.4),
    "listens_to": Relation("listens_to", "preferences", 0.55, False, "music taste"),
    "plays": Relation("plays", "preferences", 0.55, False, "hobby hobbies instrument sport"),
    "has_condition": Relation("has_condition", "profile", 0.85, False, "health illness condition medical"),
    "takes": Relation("takes", "profile", 0.85, False, "medicine medication health"),
    "eats": Relation("eats", "preferences", 0.5, False, "food"),
    "does_not_eat": Relation("eats", "preferences", 0.8, False, "diet eat food recipe dinner lunch meal"),
    "does_not": Relation("does"),
    "learns": Relation("learns", "projects", 0.6, False, "learn"),
    "uses": Relation("uses", importance=0.6),
    "decided": Relation("decided", "projects", 0.7, cues="decide decision", by_value=False),
    "instruction": Relation("instruction", "instructions", 0.9, by_value=False),
    **{name: Relation(name, importance=0.6, by_value=False) for name in ("status", "scheduled", "costs", "detail")},
    **{name: Relation(name, "preferences") for name in ("drinks", "reads", "watches", "wants", "believes")},
}

EVENTS: Final = ("went_to", "bought", "did")
HEALTH: Final = ("allergic_to", "has_condition", "takes")
LIFELONG: Final = ("birthday", "born_in", "grew_up_in")
"""These can turn out to be wrong, but never stop being so."""

_ONE_AT_A_TIME: Final = frozenset(
    {"wife", "husband", "spouse", "partner", "boyfriend", "girlfriend", "fiance", "fiancee", "mother", "father"}
    | {"boss", "dentist", "doctor", "therapist", "landlord", "lawyer", "accountant", "vet", "supervisor"}
)
_DETAILS: Final = frozenset(
    {"email", "address", "phone", "number", "size", "timezone", "zone", "pronouns", "username", "handle", "postcode"}
    | {"laptop", "rent", "salary", "weight", "height"}
)
"""The last words of relations that have one value, such as `shoe_size`."""


def describe(relation: str) -> Relation:
    if relation in KNOWN:
        return KNOWN[relation]
    if relation.startswith("favorite_"):
        return Relation(relation, "preferences", 0.65, not relation.endswith("s"), _TASTE)
    if role := role_in(relation):
        return Relation(relation, "relationships", 0.8, role in _ONE_AT_A_TIME)
    if relation.rpartition("_")[2] in _DETAILS:
        return Relation(relation, "profile", 0.65, True)
    return Relation(relation)


def role_in(relation: str | None) -> str | None:
    """The role that a relation gives a name to: "sister" in `has_sister`."""
    return relation[4:] if relation and relation.startswith("has_") and relation not in KNOWN else None


def relation_named(words: str) -> str:
    return re.sub(r"\W+", "_", words.casefold()).strip("_")[:60]

"""The relations whose meaning is known. Any other is many-valued, and only its own denial ends it."""

from dataclasses import dataclass
from typing import Final

from erstwhile._facts.rules.grammar import third_person, verb_form
from erstwhile._facts.rules.vocabulary import DETAILS, ONE_AT_A_TIME, PEOPLE, PETS


@dataclass(frozen=True, slots=True)
class Relation:
    family: str
    """Relations of one family contradict each other on the same value, as likes and dislikes do."""
    category: str = "profile"
    importance: float = 0.5
    one_valued: bool = False
    cues: str = ""
    """Words with which people ask about it."""


_TASTE: Final = "like love enjoy taste prefer preference favorite fan hobby hobbies interest dislike hate"
_JOB: Final = "work job employer company career profession occupation office"

KNOWN: Final = {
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
}
_VERB_CLASS: Final = {
    **dict.fromkeys(("attend", "see", "visit", "catch", "watch", "have", "travel", "fly", "head"), "go"),
    **dict.fromkeys(("buy", "purchase", "order", "adopt", "rescue"), "get"),
}
_HABITS: Final = frozenset({"eats", "drinks", "reads", "watches", "wears", "collects", "does"})


def describe(relation: str) -> Relation:
    if relation in KNOWN:
        return KNOWN[relation]
    if relation.startswith("favorite_"):
        return Relation(relation, "preferences", 0.65, not relation.endswith("s"), _TASTE)
    if role := role_in(relation):
        return Relation(relation, "relationships", 0.8, role in ONE_AT_A_TIME, "pet" if role in PETS else "")
    if relation.rpartition("_")[2] in DETAILS:
        return Relation(relation, "profile", 0.65, True)
    family = relation
    if relation.startswith("does_not_"):
        verb, _, preposition = relation.removeprefix("does_not_").partition("_")
        family = "_".join(filter(None, (third_person(verb), preposition)))
    return Relation(family, "preferences" if family in _HABITS else "profile", 0.5 if family in _HABITS else 0.4)


def verb_class(relation: str) -> str:
    """One name for the relations that can tell of the same event: `went_to`, `attends` and `saw` are all "go"."""
    verb = verb_form(relation.partition("_")[0])[0]
    return _VERB_CLASS.get(verb, verb)


def role_in(relation: str | None) -> str | None:
    """The role that a relation gives a name to: "sister" in `has_sister`."""
    if relation is None or not relation.startswith("has_"):
        return None
    role = relation[4:]
    return role if role in PEOPLE or role in PETS or role == "best_friend" else None

"""Claims about where someone lives, comes from or is moving."""

from erstwhile._facts.rules.phrases import Phrase, phrase_at, phrases_at
from erstwhile._facts.rules.places import is_known_place, is_place, is_region
from erstwhile._facts.rules.reading import Claim, Reading
from erstwhile._facts.rules.vocabulary import (
    DWELLINGS,
    FIRM_ENDINGS,
)


def living(reading: Reading) -> list[Claim] | None:
    mode = reading.state
    if reading.predicate.verb == "settle" and mode == "held":
        mode = "began"
    claims: list[Claim] = []
    for place in (place for place, word in enumerate(reading.said) if word in ("in", "on", "near", "outside")):
        items = phrases_at(reading.rest, place + 1 + (reading.said[place + 1 : place + 2] == ["of"]))
        if items and _is_home(reading, place, items[0]) and not any(claim.relation == "lives_in" for claim in claims):
            claims += reading.each(mode, "lives_in", items if mode == "held" else items[:1])
            claims += _region(reading, items) if mode == "holds" else []
        elif items and items[0].head in DWELLINGS:
            claims += reading.apart(mode, "dwelling", items)
    # Worded without the place, which may be left while these still hold.
    for item in reading.after("with"):
        text = f"{reading.lead} with {reading.span(item.first, item.after)}"
        claims.append(Claim(mode, "lives_with", item.written(reading.text), text))
    return claims or None


def _is_home(reading: Reading, link: int, item: Phrase) -> bool:
    """People live near shops and on boats, streets and coffee, so only "in" vouches for a place that isn't known."""
    if reading.said[link] == "in" or is_known_place(item.written(reading.text)):
        return is_place(item)
    is_placed = reading.said[link] == "outside" or reading.said[link - 1 : link] in (["town"], ["village"])
    return (is_placed or item.head in ("island", "coast")) and is_place(item, surely=True)


def renting(reading: Reading) -> list[Claim] | None:
    """ "I rent a flat in Hackney"."""
    item, places = phrase_at(reading.rest), reading.after("in")[:1]
    if item is None or item.head not in DWELLINGS or reading.state != "holds" or reading.predicate.progressive:
        return None
    return reading.each("holds", "lives_in", places) if places and is_place(places[0], surely=True) else None


def _region(reading: Reading, items: list[Phrase]) -> list[Claim]:
    """ "Austin, Texas" also tells where Austin is."""
    town = first_value(reading, items)
    after = items[0].after
    region = phrase_at(reading.rest, after + 1) if reading.said[after : after + 1] == [","] else None
    if region is None or not is_region(name := region.written(reading.text)):
        return []
    return [Claim("holds", "located_in", name, f"{town} is in {name}", subject=town)]


def making_move(reading: Reading) -> list[Claim] | None:
    """ "We made the move to Ghent", "I'm planning a move to Ghent"."""
    item = phrase_at(reading.rest)
    target = reading.after("to")[:1]
    if item is None or item.head not in ("move", "relocation") or not target or not is_place(target[0]):
        return None
    return reading.each(reading.change if reading.predicate.verb != "plan" else "planned", "lives_in", target)


def moving(reading: Reading) -> list[Claim] | None:
    if reading.next_is("on", "forward", "ahead", "up") and reading.said[:2] != ["up", "to"]:
        return None
    if phrase_at(reading.rest) and not reading.next_is("house", "home", "countries", "cities", "permanently"):
        return None
    mode = reading.change
    target, origin = reading.after("to", "into")[:1], reading.after("from", "of")[:1]
    if target and target[0].head in FIRM_ENDINGS:
        return reading.each(mode, "works_at", target)
    claims = []
    if origin and is_place(origin[0]) and mode == "began":
        claims.append(
            Claim(
                "ended",
                "lives_in",
                origin[0].written(reading.text),
                f"{reading.lead} from {first_value(reading, origin)}",
            )
        )
    if target and is_place(target[0]):
        text = f"{reading.lead} to {first_value(reading, target)}" if origin else None
        claims.append(Claim(mode, "lives_in", first_value(reading, target), text))
    elif _is_into_home(reading) and (within := reading.after("in")[:1]) and is_place(within[0]):
        claims += reading.each(mode, "lives_in", within)
    elif mode == "cancelled" and not target:
        claims.append(Claim("cancelled", "lives_in"))
    return claims or None


def _is_into_home(reading: Reading) -> bool:
    """ "Moved into our new place in York", and not "moved to a new role in Sales"."""
    before = reading.said[: reading.said.index("in")] if "in" in reading.said else []
    return bool(before) and (before[-1] in DWELLINGS or before[-1] in ("place", "home", "town", "village", "city"))


def first_value(reading: Reading, items: list[Phrase]) -> str:
    return items[0].written(reading.text)


def hailing(reading: Reading) -> list[Claim] | None:
    if reading.predicate.verb == "grow" and reading.next_is("up"):
        return reading.each("holds", "grew_up_in", reading.after("in", "on", "near")[:1]) or None
    if reading.next_is("from") and reading.state == "holds":
        return reading.each("holds", "comes_from", reading.after("from")[:1]) or None
    return None


def staying(reading: Reading) -> list[Claim] | None:
    """ "I'm staying in Stockholm after all" calls off a move."""
    is_reversal = any(words in reading.text.lower() for words in ("after all", "change of plan", "changed my mind"))
    is_staying = reading.next_is("put") or (is_reversal and reading.next_is("in", "here"))
    return [Claim("cancelled", "lives_in"), Claim("holds")] if is_staying and not reading.predicate.negated else None

"""Enough geography to tell a place in lower case, and that "Sweden" does not contradict "Stockholm"."""

from typing import Final

from erstwhile._facts.rules.grammar import verb_form, words
from erstwhile._facts.rules.phrases import Phrase
from erstwhile._facts.rules.vocabulary import DWELLINGS, PASSING_STATES

_REGIONS: Final = """
    europe: uk, ireland, france, germany, spain, portugal, italy, netherlands, belgium, switzerland, austria, sweden,
        norway, denmark, finland, estonia, poland, czechia, hungary, greece, ukraine, romania, iceland;
    uk: england, scotland, wales; england: london, manchester, birmingham, leeds, bristol, liverpool, oxford;
    scotland: edinburgh, glasgow; wales: cardiff; ireland: dublin, cork; france: paris, lyon, marseille, toulouse;
    germany: berlin, munich, hamburg, cologne, frankfurt, leipzig; spain: madrid, barcelona, valencia, seville;
    portugal: lisbon, porto; italy: rome, milan, naples, turin, florence; netherlands: amsterdam, rotterdam, utrecht;
    belgium: brussels, antwerp, ghent; switzerland: zurich, geneva; austria: vienna; norway: oslo, bergen;
    sweden: stockholm, gothenburg, malmö, uppsala; denmark: copenhagen; finland: helsinki; estonia: tallinn, tartu;
    poland: warsaw, krakow; czechia: prague; hungary: budapest; greece: athens; ukraine: kyiv; turkey: istanbul;
    russia: moscow; japan: tokyo, osaka, kyoto; china: beijing, shanghai, shenzhen; korea: seoul, busan;
    india: delhi, mumbai, bangalore, chennai; thailand: bangkok; australia: sydney, melbourne, brisbane, perth;
    new zealand: auckland, wellington; canada: toronto, vancouver, montreal, ottawa; mexico: mexico city;
    brazil: são paulo, rio de janeiro; argentina: buenos aires; egypt: cairo; kenya: nairobi; nigeria: lagos;
    asia: japan, china, korea, india, thailand, taiwan, vietnam, indonesia, philippines, malaysia, singapore, pakistan;
    taiwan: taipei; vietnam: hanoi; indonesia: jakarta, bali; philippines: manila; uae: dubai, abu dhabi;
    south africa: cape town, johannesburg; chile: santiago; peru: lima; colombia: bogota; israel: tel aviv;
    usa: california, texas, florida, new york, illinois, washington, oregon, colorado, massachusetts, georgia, ohio,
        michigan, arizona, pennsylvania, nevada, tennessee, alaska, hawaii, virginia, utah, maine, minnesota,
        new mexico, new jersey, north carolina, south carolina, wisconsin, indiana, missouri, maryland, alabama,
        louisiana, kentucky, oklahoma, connecticut, iowa, kansas, nebraska, idaho, montana, vermont;
    california: san francisco, los angeles, san diego, oakland, san jose; texas: austin, houston, dallas;
    florida: miami, orlando, tampa; new york: brooklyn, manhattan, nyc; illinois: chicago; washington: seattle;
    oregon: portland; colorado: denver; massachusetts: boston; georgia: atlanta; michigan: detroit; arizona: phoenix
"""
_OTHER_NAMES: Final = {
    **dict.fromkeys(("us", "united states", "america", "states"), "usa"),
    **dict.fromkeys(("united kingdom", "britain"), "uk"),
    **{"holland": "netherlands", "la": "los angeles", "sf": "san francisco", "new york city": "nyc"},
}
_WITHIN: Final = {
    part.strip(): region.strip()
    for region, parts in (entry.split(":") for entry in _REGIONS.split(";"))
    for part in parts.split(",")
}
_HOLDING_OTHERS: Final = frozenset(
    {*_WITHIN.values(), *(place for place, region in _WITHIN.items() if region in ("usa", "europe", "asia"))}
)
_KNOWN: Final = frozenset({*_WITHIN, *_WITHIN.values(), *_OTHER_NAMES})
_NOT_PLACES: Final = DWELLINGS | words("""
    fear hope denial peace harmony poverty luxury pain chaos constant bed town school college university marketing sales
    management engineering finance tech python java javascript typescript rust go react vue linux windows mac macos
    android ios iphone postgres postgresql mysql mongodb aws azure gcp kubernetes docker github gitlab slack notion
    excel vim emacs spotify gmail chrome firefox plan step chapter phase level stage trouble charge love debt beta
    zoom teams discord telegram signal whatsapp jira trello figma street road avenue lane drive boulevard hr
    sin style comfort silence reality squalor isolation pajamas pyjamas jeans sweatpants leggings floor
""")


def is_known_place(name: str) -> bool:
    return name.lower() in _KNOWN


def is_region(name: str) -> bool:
    return _OTHER_NAMES.get(name.lower(), name.lower()) in _HOLDING_OTHERS


def is_place(phrase: Phrase, *, surely: bool = False) -> bool:
    """Whether a phrase after "in" or "to" names a place. With `surely`, it must be capitalised or known."""
    said = [token.word for token in phrase.tokens]
    if is_known_place(" ".join(said)):
        return True
    if said[0] in _NOT_PLACES or said[-1] in _NOT_PLACES or not said[0][0].isalpha():
        return False
    if phrase.tokens[-1].capital:
        return phrase.opener in ("", "the")
    is_common = said[0] in PASSING_STATES - {"new"} or verb_form(said[0])[1] != "base"
    return not surely and not phrase.opener and not is_common and len(said) <= 3


def contains(region: str, place: str) -> bool:
    region, place = (_OTHER_NAMES.get(name, name) for name in (region.lower(), place.lower()))
    while place != region and place in _WITHIN:
        place = _WITHIN[place]
    return place == region

"""The English words that dates are made of."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def numbered(text: str, first: int = 1, step: int = 1) -> dict[str, int]:
    return {word: first + step * n for n, forms in enumerate(text.split()) for word in forms.split("/")}


MONTHS = numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sep/sept october/oct "
    "november/nov december/dec"
)
WEEKDAYS = numbered(
    "monday/mon tuesday/tue/tues wednesday/wed/weds thursday/thu/thur/thurs friday/fri saturday/sat sunday/sun", 0
)
SEASONS = numbered("spring summer autumn/fall winter", 3, 3)
"""Each season's first month, in the northern hemisphere."""

# These are also verbs, nouns or names, so they need a neighbour that shows them to be a date.
DOUBTFUL_MONTHS = words("jan feb march mar april apr may june jun jul august aug sep sept oct nov dec")
DOUBTFUL_WEEKDAYS = words("mon wed weds sat sun thu")

NUMBERS = numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
TENS = numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
ORDINALS = numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
) | {"thirtieth": 30}
VAGUE_COUNTS = {"couple": 2, "few": 3, "several": 4, "dozen": 12}

UNITS = {
    form: forms.split("/")[0]
    for forms in words(
        "minute/minutes/min/mins hour/hours/hr/hrs day/days/night/nights workday/workdays/weekdays "
        "week/weeks/wk/wks weekend/weekends fortnight/fortnights month/months quarter/quarters year/years/yr/yrs "
        "decade/decades"
    )
    for form in forms.split("/")
}
NAMED_DAYS = {
    "today": 0, "tonight": 0, "tonite": 0, "yesterday": -1, "yday": -1,
    "tomorrow": 1, "tomorow": 1, "tommorow": 1, "tommorrow": 1, "tmr": 1, "tmrw": 1,
}  # fmt: skip
TIMES_OF_DAY = words("morning afternoon evening night")
DIRECTIONS = {
    "this": 0, "current": 0, "last": -1, "past": -1, "previous": -1, "next": 1, "coming": 1, "upcoming": 1,
    "following": 1,
}  # fmt: skip
PARTS = {
    "early": "early", "earlier": "early", "beginning": "start", "start": "start", "mid": "mid", "middle": "mid",
    "late": "late", "later": "late", "end": "end",
}  # fmt: skip

RANGE_WORDS = words("to - through thru until till til ~")
PREPOSITIONS = words("in on since until till til by from during before after through throughout around between")
"""Words that make a date of the month, season or holiday after them."""
FUNCTION_WORDS = PREPOSITIONS | words(
    "i we you he she they it my our your his her their the a an and or but so when while because as at to for with "
    "that which who there is was were are will would has had have then too if after though please of this last next "
    "now only alone actually instead again"
)
"""Words that can follow a date. A number before any other word is probably counting it."""

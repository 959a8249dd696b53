"""English function words and verb forms."""

from typing import Final, Literal, TypeAlias

Form: TypeAlias = Literal["base", "s", "ing", "past"]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SELF: Final = words("i we")
OWN: Final = words("my our")
SUBJECTS: Final = words("i we he she they you it there")
PRONOUNS: Final = words("""
    i we he she they you u ya it me us him her them em this that these those one ones mine yours ours theirs myself
    yourself ourselves himself herself itself something anything everything nothing someone anyone everyone somebody
    anybody everybody nobody both either neither none there here what who whom which where when why how whatever
    thing things stuff others same
""")
ARTICLES: Final = words("a an the some any another")
DETERMINERS: Final = ARTICLES | words("my our his her their its your this that these those no every each")
BE: Final = words("am is are was were be been being")
MODALS: Final = words("will shall can could would should might may must")
FINITE: Final = words("am is are was were have has had do does did") | MODALS
QUESTION_WORDS: Final = words("what who whom whose which where when why how")
PREPOSITIONS: Final = words("""
    in on at to for from with without by about of into onto over under near around through during after before since
    until till as like than between behind across along against towards toward upon within outside inside per via
    despite except besides off out up down away back
""")
PARTICLES: Final = words("up out off down away back over")
COORDINATORS: Final = words("and or & plus")
SUBORDINATORS: Final = words("""
    but because cause cuz although though while whereas if unless whether when whenever where which who whom whose
    however therefore hence
""")
ADVERBS: Final = words("""
    really just also actually still now currently recently finally already always usually often sometimes normally
    generally typically mostly mainly only even ever absolutely definitely totally completely truly simply honestly
    personally basically certainly probably maybe perhaps quite very so too pretty rather super kinda sorta both all
    once first then lately rarely seldom occasionally regularly frequently soon officially since again almost nearly
    much especially yet anymore nowadays instead anyway alot seriously
    originally previously formerly together somewhat lowkey rn atm sm sadly
""")
INTERJECTIONS: Final = words("""
    hi hello hey hiya howdy oh ah aw well yes yeah yea yep yup no nope nah ok okay lol lmao haha hahaha ha hehe wow hmm
    um uh ugh yay ngl imo tho
    btw fyi thanks please sorry cool nice great awesome anyway anyways omg tbh ps so and but also
""")
NUMBERS: Final = words("""
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
    nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred
""")
QUANTIFIERS: Final = words("lot lots bunch couple few ton tons plenty bit kind kinds sort sorts type types pair all")
MONTHS: Final = words("january february march april may june july august september october november december")
CALENDAR: Final = MONTHS | words("""
    monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays saturdays
    sundays
""")
TIME_WORDS: Final = CALENDAR | words("""
    today tomorrow yesterday tonight ago last next every everyday daily weekly monthly twice earlier later sometime
    someday full-time part-time
""")
PERIODS: Final = words("""
    second seconds minute minutes hour hours day days week weeks month months year years decade decades morning mornings
    afternoon afternoons evening evenings night nights weekend weekends time times while moment ages
""")
FUNCTION_WORDS: Final = (
    PRONOUNS | DETERMINERS | BE | FINITE | PREPOSITIONS | COORDINATORS | SUBORDINATORS | ADVERBS | INTERJECTIONS
) | words("not never 's more most less many such other own")

_REGULAR: Final = """
    accept achieve act add admire adopt adore agree aim allow apologize appear apply appreciate arrange arrive ask
    assume attend avoid bake believe belong bike book borrow brew call camp cancel care carry celebrate change chat
    check clean climb close coach collect commute compete complete consider continue cook crave create crochet cry cycle
    dance date decide decorate deliver design despise detest develop die discover dislike dive divorce donate doubt
    download drop dye earn emigrate end enjoy enrol enroll exercise expect experience explore fail fancy fear figure
    finish fish fix focus follow garden graduate guess happen hate head help hike hire hope host hunt identify imagine
    immigrate improve injure install intend invest invite jog join kayak knit land last launch like listen live loathe
    look love major manage marry meditate mention mind miss move name need notice offer open order organise organize own
    paint participate pass perform pick plan plant play practice practise pray prefer prepare pretend promise promote
    publish purchase raise realise realize receive recommend redecorate register relocate remember renovate rent repair
    replace rescue research reside resign retire return row sail save schedule score seem serve settle sew share shop
    sign skate ski smoke sound specialise specialize start stay stop struggle study suffer suggest support suppose surf
    switch talk tend thank tour train transfer travel try turn tutor upgrade use visit volunteer wait walk want wash
    watch wish wonder work worry adjust browse consume discuss display experiment grab incorporate lean monitor pack
    pull scrap cure pursue refer reflect rely search track update upload
"""
_IRREGULAR: Final = """
    become/became bet/bet begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
    choose/chose/chosen come/came cut/cut do/did/done dig/dug draw/drew/drawn dream/dreamt/dreamed drink/drank/drunk
    drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown
    forget/forgot/forgotten get/got/gotten give/gave/given go/went/gone grow/grew/grown hang/hung have/had hear/heard
    hold/held hurt/hurt keep/kept know/knew/known lead/led learn/learnt/learned leave/left lend/lent lose/lost make/made
    mean/meant meet/met pay/paid put/put quit/quit read/read ride/rode/ridden run/ran say/said see/saw/seen sell/sold
    send/sent set/set sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent split/split stand/stood
    swim/swam/swum take/took/taken teach/taught tell/told think/thought throw/threw/thrown understand/understood
    flee/fled steal/stole/stolen hide/hid/hidden shoot/shot stick/stuck seek/sought deal/dealt freeze/froze/frozen
    outgrow/outgrew/outgrown wake/woke/woken wear/wore/worn win/won write/wrote/written
"""
_DOUBLING: Final = words("""
    begin chat cut dig drop forget get grab jog knit plan prefer put quit run scrap set shop sit split stop swim
    transfer win
""")
_NOT_ADVERBS: Final = words("""
    apply reply supply comply multiply family italy sicily lonely friendly silly elderly curly jelly belly rally bully
    holly butterfly dragonfly firefly assembly monopoly anomaly lovely lively early daily weekly monthly yearly chilly
    smelly telly emily kelly sally molly billy polly shelly kimberly beverly philly dolly lilly costly deadly likely
""")
_NOT_VERBS: Final = words("""
    morning evening thing something nothing anything everything spring king ring string wedding ceiling building during
    interesting amazing boring exciting willing outgoing caring red bed speed hundred
""")


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.endswith("ly") and len(word) > 4 and word not in _NOT_ADVERBS)


def third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    if verb.endswith(("s", "sh", "ch", "x", "o")):
        return verb + "es"
    return verb[:-1] + "ies" if verb.endswith("y") and verb[-2:-1] not in "aeiou" else verb + "s"


def _stem(verb: str) -> str:
    if verb in _DOUBLING:
        return verb + verb[-1]
    return verb[:-1] if verb.endswith("e") and not verb.endswith("ee") else verb


def past_tense(verb: str) -> str:
    if verb in _PAST:
        return _PAST[verb][0]
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        return verb[:-1] + "ied"
    return verb + "d" if verb.endswith("e") else _stem(verb) + "ed"


_PAST: Final = {base: past for base, *past in (entry.split("/") for entry in _IRREGULAR.split())}


def _forms() -> dict[str, tuple[str, Form]]:
    forms: dict[str, tuple[str, Form]] = {"travelled": ("travel", "past"), "cancelled": ("cancel", "past")}
    for verb in (*_REGULAR.split(), *_PAST):
        forms.update(dict.fromkeys(_PAST.get(verb, [past_tense(verb)]), (verb, "past")))
        forms[_stem(verb) + "ing"] = (verb, "ing")
        forms[third_person(verb)] = (verb, "s")
        forms[verb] = (verb, "base")
    return forms


VERBS: Final = _forms()
UNCHANGING: Final = words("quit read put cut set split hurt run come become")
"""Verbs whose participle looks like their present."""


def verb_form(word: str) -> tuple[str, Form]:
    """The base and form of a word that stands where a verb must. An unknown verb is judged by its ending."""
    if word in VERBS:
        return VERBS[word]
    if word not in _NOT_VERBS and len(word) > 4:
        if word.endswith("ing"):
            return word, "ing"
        if word.endswith("ed") and not word.endswith("eed"):
            return word, "past"
    return word, "base"

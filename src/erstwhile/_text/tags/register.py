"""Whether a text is casual, formal, or about doing business."""

import re

from erstwhile._text.tags.sample import Sample, exactly, expand

_SLANG = exactly(
    """lol lmao rofl omg wtf btw idk imo imho tbh brb thx pls plz u ur ya yall yeah yea yep yup nope nah hey hi hiya
    yo gonna wanna gotta kinda sorta dunno lemme gimme cuz coz cos tho dude bro guy guys buddy folks cool awesome
    stuff ok okay ppl wow oh ah aw ugh hmm um huh haha hahaha hehe yay oops damn crap shit fuck hell ass sucks suck
    freaking stupid dumb crazy weird super totally cute im dont cant didnt doesnt isnt thats whats ive youre wont ain
    alot bye cheers"""
)
_PLAIN = exactly(
    """i me my you your just really so get got getting like love lot lots pretty maybe thing things something anything
    go going good bad great nice fun big little guess think know want sure well too anyway way kids mom dad thanks
    sorry yes no what do did try stop hate girl"""
)
_CONTRACTED = exactly("t m ll ve re d")
_FORMAL = exactly(
    """dear sincerely regards respectfully kindly sir madam hereby herein pursuant furthermore moreover therefore
    however nevertheless consequently accordingly thus hence whereas whom shall regarding concerning enclosed attached
    request requested require required requires inquire enquire inquiry enquiry appreciate appreciated grateful
    apologize apologise apologies assist assistance provide provided provides obtain ensure inform informed advise
    advised further additional additionally prior upon receive received various several approximately currently
    including following significant appropriate convenience pleased unable within which although according please
    cordially faithfully honored honoured"""
)
_BUSINESS = frozenset(
    expand(
        """invoice+ billing. billed. payment refund contract client customer vendor supplier stakeholder shareholder
        deliverable deadline agenda meeting proposal quotation quarterly. revenue profit budget forecast kpi roi. sla
        procurement. purchase_order shipment subscription pricing. sales. marketing. merger acquisition compliance.
        audit payroll. onboarding. roadmap milestone q1. q2. q3. q4. eod. fiscal. negotiate+ negotiation partnership
        corporate. executive ceo. cfo. management. company business colleague department project report presentation
        account order charged. overcharged. approval renewal strategy investor employee manager office"""
    )
)
_ALSO_EVERYDAY = frozenset(
    expand(
        """budget forecast meeting project report order account strategy office company presentation management.
        business colleague manager department milestone"""
    )
)
_LATINATE_ENDINGS = (b"ion ", b"ions ", b"ment ", b"ity ", b"nce ", b" of ")
_FACES_AND_DRAWLS = re.compile(rb"[:;]-?[)(dp](?![a-z])|([a-z])\1\1(?<!www)(?<!iii)|\\u0001f")
_SHORT = 40
_WORDS_PER_TERM = 50


def type_of(text: Sample) -> str:
    formality = _formality(text)
    terms = text.distinct & _BUSINESS
    if terms and len(terms) - 0.5 * len(terms & _ALSO_EVERYDAY) >= max(1, len(text.words) / _WORDS_PER_TERM):
        # Business is done in plain words too, but not in slang.
        slang = text.distinct & _SLANG - {b"hi"}
        if formality > (-0.75 if slang else -2.5):
            return "business"
    return "formal" if formality > 0 else "casual"


def _formality(text: Sample) -> float:
    """Above zero is formal: long words in full sentences, with little of the speaker in them."""
    count = len(text.words)
    written = text.text.strip()
    if not count:
        return -5.0
    letters = len(text.spaced) - text.spaced.count(b" ")
    distinct = text.distinct
    marks = (
        0.8 * len(distinct & _FORMAL)
        - 1.5 * len(distinct & _SLANG)
        - 0.35 * len(distinct & _PLAIN)
        - 0.6 * len(distinct & _CONTRACTED)
        - 1.2 * ("!" in written)
        - 1.2 * (".." in written or "??" in written)
        - 1.5 * (" i " in written)
    )
    if count <= _SHORT:
        marks += 0.4 * min(3, sum(map(text.spaced.count, _LATINATE_ENDINGS)))
        marks -= 1.5 * bool(_FACES_AND_DRAWLS.search(text.folded))
    else:
        marks *= (_SHORT / count) ** 0.5
    form = 1.5 * written[0].islower() + 0.7 * written[-1].isalnum() + 2.0 * written.isupper()
    word_length = min(letters / count, 6.0) - 4.2
    return marks - form + word_length * min(count, 8) / 8 + 0.11 * (min(count, 22) - 7)

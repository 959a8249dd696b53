"""Words and stems in any script.

Search entries and the markers of forgotten facts store digests of `terms`. After a change to what it returns, the
worker must renew the entries, and old markers need the old terms: `format_1` gives those.
Nothing is cached here: a cache of words would outlive the erasure of the message that they came from.
"""

import re
import threading
import unicodedata
from collections.abc import Callable
from typing import Any, Final

import Stemmer

_STOP_WORDS = """
    a about above after again all also am an and any are as at be because been before being below between both but by
    can cannot could did do does doing down during each few for from further had has have having he her here hers
    herself him himself his how i if in into is it its itself just me might more most must my myself no nor not of off
    on once only or other our ours ourselves out over own same shall she should so some such than that the their theirs
    them themselves then there these they this those through to too under until up very was we were what when where
    which while who whom whose why will with would you your yours yourself yourselves
    aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't shouldn't wasn't weren't won't wouldn't
    i'd i'll i'm i've we'd we'll we're we've you'd you'll you're you've they'd they'll they're they've he'd he'll she'd
    she'll it'd it'll it's he's she's that's there's here's what's who's where's when's how's let's im ive dont
"""
STOP_WORDS: Final = frozenset(_STOP_WORDS.split())
EMPHASIS: Final = frozenset(
    {"really", "actually", "definitely", "currently", "usually", "always", "quite", "pretty", "still", "totally"}
    | {"absolutely", "honestly"}
)

# Forms that no suffix stripper relates to their base. Those that are also other common words (left, rose) stay out.
_IRREGULAR_FORMS = """
    become:became begin:began,begun bite:bitten blow:blew,blown break:broke,broken bring:brought build:built
    burn:burnt buy:bought catch:caught child:children choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn
    dream:dreamt drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought
    find:found fly:flew,flown foot:feet forget:forgot,forgotten forgive:forgave,forgiven freeze:froze,frozen
    get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held
    keep:kept knife:knives know:knew,known lead:led learn:learnt lend:lent lose:lost make:made man:men mean:meant
    meet:met mouse:mice overcome:overcame pay:paid ride:rode,ridden run:ran say:said see:saw,seen seek:sought
    sell:sold send:sent shake:shook,shaken shelf:shelves show:shown sing:sang,sung sit:sat sleep:slept
    speak:spoke,spoken spend:spent stand:stood steal:stole,stolen stick:stuck swim:swam,swum take:took,taken
    teach:taught tear:tore,torn tell:told think:thought throw:threw,thrown tooth:teeth understand:understood
    wake:woke,woken wear:wore,worn wife:wives win:won woman:women write:wrote,written favorite:favourite color:colour
"""
_BASE_FORM: Final = {
    form: base for base, forms in (group.split(":") for group in _IRREGULAR_FORMS.split()) for form in forms.split(",")
}

_ENGLISH_ENDINGS: Final = frozenset({"s", "t", "d", "m", "ll", "re", "ve"})
# The articles, pronouns and prepositions that French, Italian and Catalan join to the next word.
_ELIDED = "c d j l m n s t v ch qu un all dall dell nell sull coll quest quell anch senz jusqu lorsqu puisqu quoiqu"
_ELIDED_WORDS: Final = frozenset(_ELIDED.split())

_MAX_WORD_CHARS = 48
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)?")
_ASCII_SPACED = bytes(c if c < 128 and (chr(c).isalnum() or chr(c) == "'") else 32 for c in range(256)).lower()
_WORD = re.compile(r"[^ ']+(?:'[a-z]+)?")
_IDEOGRAPHS = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Thai, Lao, Burmese, Khmer and kana put no spaces between words, and Korean joins particles on.
_SYLLABLES = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uac00-\ud7a3"
UNSPACED_LETTERS: Final = _IDEOGRAPHS + _SYLLABLES
_UNSPACED = re.compile(f"[{UNSPACED_LETTERS}]+")
_RUN = re.compile(
    f"(?P<unspaced>{_UNSPACED.pattern})|(?:(?!{_UNSPACED.pattern[:-1]})[^\\s!-&(-/:-@\\[-`{{-~，。、！？])+"
)
_WORD_BY_ITSELF = re.compile(f"[{_IDEOGRAPHS}\uac00-\ud7a3]")
_STEMMER_BY_SCRIPT = (
    ("\u0370", "\u03ff", "greek"),
    ("\u0400", "\u04ff", "russian"),
    ("\u0600", "\u06ff", "arabic"),
    ("\u0900", "\u097f", "hindi"),
)


class _Folding(dict[int, str]):
    """A table for `str.translate` that works out each character when it first comes."""

    def __init__(self, fold: Callable[[str], str]) -> None:
        self._fold = fold

    def __missing__(self, code: int) -> str:
        folded = self._fold(chr(code))
        if code < 0x20000:
            self[code] = folded
        return folded


def _spaced(char: str) -> str:
    if char in "'’ʼ":
        return "'"
    category = unicodedata.category(char)
    if category == "So":
        return f" {char} "  # An emoji is a word.
    if char in "\u00ad\u200c\u200d" or "\ufe00" <= char <= "\ufe0f" or "\u0300" <= char <= "\u036f":
        return ""
    return char if category[0] in "LMN" else " "


def _unaccented(char: str) -> str:
    if char < "\u0250" or "\u1e00" <= char <= "\u1eff":
        return unicodedata.normalize("NFD", char)[0]  # People often type Latin letters without their accents.
    return char


_SPACED, _UNACCENTED = _Folding(_spaced), _Folding(_unaccented)
_STEMMERS = threading.local()
_PIECE = re.compile(r".{1,2000}(?:\s|\Z)|.{1,2000}", re.DOTALL)


def words(text: str, *, format_1: bool = False) -> list[str]:
    """The words of a text in lower case. Scripts without spaces give overlapping pairs of characters."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower()) if format_1 else _ascii_words(text)
    # In pieces, because normalising a long run of combining marks takes quadratic time.
    normal = "".join(unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text))
    accented = _UNSPACED.sub(_pairs, normal.casefold().translate(_SPACED))
    plain = accented.translate(_UNACCENTED)
    if format_1:
        return _WORD.findall(plain)
    # "Thé" keeps its accent, without which it would be taken for a stop word.
    return _parted(
        [
            accented[word.start() : word.end()] if word[0] in STOP_WORDS and len(word[0]) > 1 else word[0]
            for word in _WORD.finditer(plain)
        ]
    )


def _ascii_words(text: str) -> list[str]:
    """Splitting is several times quicker than the pattern, which only the stretches with an apostrophe need."""
    spaced = text.encode().translate(_ASCII_SPACED).decode()
    found: list[str] = []
    done = 0
    while (mark := spaced.find("'", done)) >= 0:
        start, end = max(spaced.rfind(" ", done, mark), done), spaced.find(" ", mark)
        end = len(spaced) if end < 0 else end
        found += spaced[done:start].split()
        found += _parted(_ASCII_WORD.findall(spaced, start, end))
        done = end
    return found + spaced[done:].split()


def _parted(found: list[str]) -> list[str]:
    """Gives "escalade" for "l'escalade", and parts "Ankara'da". "Ada's", "O'Brien" and "l'ours" stay whole."""
    parted = []
    for word in found:
        if "'" not in word:
            parted.append(word)
            continue
        left, _, right = word.partition("'")
        if right in _ENGLISH_ENDINGS:
            parted.append(word)
        elif left in _ELIDED_WORDS:
            parted.append(word if right in STOP_WORDS else right)
        else:
            parted += [left, right] if len(left) > 2 else [word]
    return parted


def _pairs(run: re.Match[str]) -> str:
    text = run.group()
    pairs = [text[i : i + 2] for i in range(len(text) - 1)]
    return f" {' '.join(pairs + _WORD_BY_ITSELF.findall(text)) or text} "


def stems(found: list[str]) -> list[str]:
    """One stem for each of the words that `words` gave."""
    bases = [_BASE_FORM.get(word) or word[:_MAX_WORD_CHARS] for word in found]
    stemmed: list[str] = _stemmer("english").stemWords(bases)
    if "".join(stemmed).isascii():
        return stemmed
    return [_stem_by_script(word) for word in stemmed]


def terms(text: str, *, format_1: bool = False) -> list[str]:
    """The stems of a text's words in order, without stop words."""
    return stems([word for word in words(text, format_1=format_1) if word not in STOP_WORDS])


def placed_terms(text: str, *, format_1: bool = False) -> list[tuple[str, tuple[int, int]]]:
    """Like `terms`, with where each stands in the text."""
    found = []
    for run in _RUN.finditer(text):
        start, end = run.span()
        if run.lastgroup == "unspaced":
            for at in range(start, end):
                pair = words(text[at : at + 2])[:1] if at + 1 < end else []
                single = words(text[at]) if end - start == 1 or _WORD_BY_ITSELF.match(text[at]) else []
                found += [(term, (at, at + len(term))) for term in (*single, *pair)]
        else:
            found += [(term, (start, end)) for term in terms(run.group(), format_1=format_1)]
    return found


def _stem_by_script(word: str) -> str:
    for first, last, language in _STEMMER_BY_SCRIPT:
        if first <= word[:1] <= last:
            return str(_stemmer(language).stemWord(word)) or word
    return word


def _stemmer(language: str) -> Any:
    """A stemmer holds state while it works, so each thread has its own."""
    stemmers = _STEMMERS.__dict__
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(language, 0)
    return stemmers[language]

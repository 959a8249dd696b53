"""Secrets that the words around them give away: "my PIN is 4821", "hunter2 is the password", `API_KEY=…`.

Each name of a secret is followed for a bounded stretch only, which keeps the whole linear.
"""

import re
from collections.abc import Iterator

from erstwhile._text import secret_vocabulary as vocabulary
from erstwhile._text.secret_shapes import Span, is_placeholder
from erstwhile._text.words import STOP_WORDS, stems

_CJK = "\u3000"
_PATTERNS = {kind: [name.strip() for name in names.split(",")] for kind, names in vocabulary.NAMES.items()}
_KINDS = {kind: re.compile("|".join(names)) for kind, names in _PATTERNS.items()}
_ALL = [name for names in _PATTERNS.values() for name in names]


def _by_first_letter(names: list[str]) -> str:
    """`re` tries alternatives one by one, so this is several times quicker than joining them."""
    letters = dict.fromkeys(name[0] for name in names)
    return "|".join(f"{letter}(?:{'|'.join(name[1:] for name in names if name[0] == letter)})" for letter in letters)


def _opening(name: str) -> str:
    """The letters that it must begin with, and a space if they are a whole word."""
    letters, rest = re.findall(r"((?:(?:[a-zà-ÿ]|\[[a-zà-ÿ]+\])(?!\?))+)(.*)", name)[0]
    return f"{letters} " if re.match(r"$|[ -](?!\?)", rest) else str(letters)


_SPACED = [name for name in _ALL if name < _CJK]
_NAME = re.compile(rf"(?:{_by_first_letter(_SPACED)})(?![a-zà-ÿ])")
# In an outline, all but letters are spaces. `re` skips to a space far sooner than it tries a name at each place.
_LETTERS = bytes(code if re.fullmatch("[a-zà-ÿ]", chr(code)) else 32 for code in range(256))
_OPENINGS = sorted(set(map(_opening, _SPACED)))
_OPENING = re.compile(f" (?={_by_first_letter(_OPENINGS)})".encode("latin-1"))
_JOINED = {
    word: re.compile(rf"{word}(?<=[a-z]{word}){rest}(?![a-z])") for word, rest in vocabulary.JOINED_NAMES.items()
}
_UNSPACED_NAME = re.compile("|".join(name for name in _ALL if name > _CJK))

_REACH = 100
_LONGEST = 512
_MOST_WORDS = 24
_SOURCE_CODE = re.compile(r"""[=<>{}\n]|\w\(|["'][ ,]""")
_NEXT_FIELD = re.compile(r"[,;](?=\D*$)|&\w+=")
_UNLIKE_PROSE = re.compile(r"[0-9]|[A-Z](?<=[a-z].)")
_QUOTED = re.compile(r"""(["'`]|\*\*) ?([^\n]{1,200}?) ?\1(?![A-Za-z0-9])""")
_RUN = re.compile(r"[^\s\u3001-\u9fff]{1,512}")
_START = re.compile(r"(?<![^\s\u3001-\u9fff(,#:=])[^\s\u3001-\u9fff(,#:=]")
_CODE = re.compile(r"(?:\d{3}[ -]\d{3}|\d{4}[ -]\d{4}|\d\d?(?:[ -]\d\d?){2,7}|\d{3,12})[#*]?(?![a-z\d%]|[.,/:-]\d)")
_NUMBER = re.compile(
    r"(?:[a-z]{1,6}|(?!is|no|nr|es)[a-z]{2} )?\d(?:[ .-]?\d|[a-z]{1,5}\d){5,30}"
    r"(?:-?[a-z]{1,2}| [a-d](?! \w))?(?![a-z\d])"
)
_DATE = re.compile(r"\d{4}[.-]\d\d[.-]\d\d|\d\d?[.-]\d\d?[.-]\d{4}|(?:19|20)\d\d ?- ?(?:19|20)\d\d|1-8\d\d-.*")
_PHRASE_WORD = re.compile(r"[a-zß-ӿ]{1,30}+(?:['_-][a-zß-ӿ]{1,30}+){0,8}+(?![\d_(\[=]|\.\w)")
_ONLY_WORDS = re.compile(rf"{_PHRASE_WORD.pattern}(?: {_PHRASE_WORD.pattern}){{0,{_MOST_WORDS}}}[.!]?")
_WORDS = re.compile(r"[a-zß-ӿ]{2,30}+(?:[-_][a-zß-ӿ]{1,30}+){0,8}+(?![\d_'(\[=]|\.\w)")


def find(text: str) -> Iterator[Span]:
    lower = text.lower()
    for kind, name in _names(lower):
        told = _Telling(text, lower, kind, name)
        yield from told.after()
        if span := told.before():
            yield span


def asked_for(text: str) -> Iterator[str]:
    """The kinds of secret that it asks for."""
    lower = text.lower()
    for kind, name in _names(lower):
        if name[0] in vocabulary.VAGUE and name[0] not in ("token", "credentials"):
            continue
        before = re.split(r"[.!?\n。]", lower[max(0, name.start() - _REACH) : name.start()])[-1]
        after = lower[name.end() : name.end() + 20]
        if vocabulary.WARNING.search(before.rpartition(",")[2]) or "ないで" in after:
            continue
        if vocabulary.ASKING_ABOUT.search(before.rpartition(",")[2]) or vocabulary.ASKING_WHETHER.match(after):
            continue
        is_prompt = vocabulary.BARE_PROMPT.fullmatch(before) and re.fullmatch(r" ?[?:]\W*|,? please\W*", after)
        if is_prompt or vocabulary.ASKING.search(before) or vocabulary.ASKING_AFTER.match(after):
            yield kind


def may_be_passphrase(answer: str) -> bool:
    """Whether it is nothing but words in a row, and no refusal, excuse or report."""
    is_words = _ONLY_WORDS.fullmatch(lower := answer.strip().lower()) is not None
    return is_words and not (vocabulary.NO_ANSWER.match(lower) or vocabulary.TELLS_HOW_IT_WENT.search(lower))


def _mentions(lower: str) -> list[re.Match[str]]:
    found: list[re.Match[str]] = []
    for opening in _OPENING.finditer(f" {lower} ".encode("latin-1", "replace").translate(_LETTERS)):
        if (name := _NAME.match(lower, opening.start())) and not (found and name.start() < found[-1].end()):
            found.append(name)
    for word, pattern in _JOINED.items():
        if word in lower:
            found += pattern.finditer(lower)
    return found if lower.isascii() else [*found, *_UNSPACED_NAME.finditer(lower)]


def _names(lower: str) -> Iterator[tuple[str, re.Match[str]]]:
    for name in _mentions(lower):
        start, word = name.start(), name[0]
        if word in vocabulary.QUALIFIERS and not vocabulary.QUALIFIERS[word].search(lower, max(0, start - 20), start):
            continue
        if not vocabulary.ABOUT_SECRETS.match(lower, name.end()):
            yield next(kind for kind, names in _KINDS.items() if names.fullmatch(word)), name


class _Telling:
    """One mention of a secret by name, and the search for its value."""

    def __init__(self, text: str, lower: str, kind: str, name: re.Match[str]) -> None:
        self._text, self._lower, self._kind, self._name = text, lower, kind, name[0]
        self._start, self._end = name.span()
        self._takes_words = kind in ("password", "phrase") or self._name in ("passcode", "pass code")
        self._lead = lower[max(0, self._start - 60) : self._start]

    def before(self) -> Span | None:
        if self._name in vocabulary.VAGUE or not (told := vocabulary.TOLD_FIRST.search(self._lead)):
            return None
        end = self._start - len(self._lead) + told.start()
        value = re.split(r"\s", self._lower[max(0, end - 128) : end])[-1]
        return self._shaped(end - len(value), linked=False) if value else None

    def after(self) -> Iterator[Span]:
        end = self._end
        if not self._takes_words and not _UNLIKE_PROSE.search(self._text, end, end + _REACH + 20):
            return
        first = vocabulary.LINK.match(self._lower, end)
        stop = vocabulary.STOP.search(self._lower, first.end() if first else end, end + _REACH + 20)
        limit = min(
            stop.start() if stop else len(self._lower), end + (40 if self._name in vocabulary.VAGUE else _REACH)
        )
        if (again := self._lower.find(self._name, end, limit)) >= 0:
            limit = again + 1  # The next mention takes over.
        links = {link.end(): link for link in vocabulary.LINK.finditer(self._lower, end, limit)}
        if not vocabulary.CHANGED.search(self._lead + self._lower[end:limit]):
            links = {at: link for at, link in links.items() if link[0].strip() not in vocabulary.WEAK_LINKS}
        told = end
        for at in sorted({*links, *(found.start() for found in _START.finditer(self._lower, end, limit))}):
            if at < told:
                continue
            link = links.get(at)
            if told == end and _SOURCE_CODE.search(self._lower, end - 1, link.start() if link else at):
                return
            near = len(self._lower[end:at].strip(" ,(#-")) == 0
            span = self._shaped(at, linked=link is not None) if link or near or self._is_loose(at) else None
            if span is None and link and told == end:
                span = self._worded(link)
            elif span is None and at == end + 1:
                span = self._apposed(at)
            if span:
                yield span
                told = span[1]
                # "From hunter2 to hunter3" tells two. Anything else after the first is another matter.
                if self._name != "passwords" and not vocabulary.ANOTHER.match(self._lower, told):
                    return

    def _is_loose(self, at: int) -> bool:
        """Whether a value may stand here with no "is" before it."""
        between = self._lower[self._end : at]
        if self._kind == "number":
            return re.fullmatch(r"\W*(?:card |account )?(?:number|no|nr|num|号码?|番号)?\W*", between) is not None
        if self._name in vocabulary.VAGUE:
            return between.endswith(" / ")
        if self._name == "passwords" and between.startswith(" are ") and between.endswith((" and ", ", ")):
            return True
        return between.endswith((" from ", " / ", " it's ", " its "))

    def _shaped(self, at: int, *, linked: bool) -> Span | None:
        """A value that could not be a word of the sentence."""
        quoted = _QUOTED.match(self._text, at)
        run = _RUN.match(self._text, at)
        if run is None:
            return None
        start, end = quoted.span(2) if quoted else (at, at + len(_trimmed(run[0])))
        if self._kind in ("code", "number"):
            return self._digits(start)
        value = self._text[start:end]
        if len(value) < 4 or is_placeholder(value) or vocabulary.NOT_A_VALUE.match(value.lower()):
            return None
        if self._kind == "key":
            return (start, end) if self._is_key(value, at) else None
        if quoted:
            return (start, end) if linked or _is_mixed(value) else None
        if value.replace("-", "").isdigit():
            return (start, end) if len(value) > 12 else self._digits(start)
        return (start, end) if _is_mixed(value) and not self._is_variable(value, at) else None

    def _digits(self, start: int) -> Span | None:
        found = (_NUMBER if self._kind == "number" else _CODE).match(self._lower, start)
        if found is None or _DATE.fullmatch(found[0]) or vocabulary.UNIT.match(self._lower, found.end()):
            return None
        between = self._lower[self._end : start]
        if vocabulary.OTHER_NUMBER.search(between):
            return None
        if self._name == "bank account" and len(found[0]) < 8:  # More likely what is in it.
            return None
        # A pin is also a badge, a contact on a chip, and a verb.
        if self._name == "pin" and len(found[0]) < 4:
            return None
        return found.span()

    def _is_key(self, value: str, at: int) -> bool:
        if not value.isascii() or " " in value or self._is_variable(value, at):
            return False
        if self._name in ("pass", "login", "credentials") and not self._lead.endswith("_"):
            return re.search(r"[A-Za-z]", value) is not None and re.search(r"\d", value) is not None and len(value) > 5
        scrambled = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value)) + len(re.findall("[a-z][A-Z]", value)) // 4
        if self._name == "key" and not self._lead.endswith("_") and not value.startswith("sk-"):
            return len(value) >= 16 and scrambled >= 3
        return len(value) >= 8 and (scrambled >= 1 or (_is_mixed(value) and self._name not in vocabulary.VAGUE))

    def _is_variable(self, value: str, at: int) -> bool:
        """In source code an unquoted name is no value."""
        assigned = self._text[max(0, at - 3) : at] == " = " or (self._text[at - 1] == "=" and "_" in value)
        return assigned and value.isidentifier() and not re.search(r"\d", value)

    def _worded(self, link: re.Match[str]) -> Span | None:
        """A value of plain words, which only the sentence tells from a remark such as "my password is too short"."""
        word, at = link[0].strip(), link.end()
        between = self._lower[self._end : link.start()]
        if not self._takes_words or self._name in vocabulary.SHORT or word in ("-", "—"):
            return None
        if word == "be" and not between.endswith(" will"):  # "Must be" tells a rule.
            return None
        if vocabulary.ANY_ONE.search(self._lead) and self._name not in (
            "senha",
            "palavra-passe",
        ):  # Portuguese "a" is "the".
            return None
        if not vocabulary.WHAT_FOR.fullmatch(between.removesuffix(" will")):
            return None
        if unspaced := vocabulary.UNSPACED_VALUE.match(self._lower, at):
            return None if vocabulary.UNSPACED_REMARK.search(unspaced[0]) else unspaced.span()
        if named := vocabulary.AS_A_WORD.match(self._lower, at):
            return self._phrase(named.end())[1]
        words, whole = self._phrase(at)
        if self._is_talk(word, words) and not (whole and vocabulary.SPELLED_OUT.match(self._lower, whole[1])):
            return None
        if plain := self._words(at, after_colon=word == ":"):
            return max(plain, whole) if whole and word != ":" else plain
        if whole is None or is_placeholder(self._text[at : whole[1]]):
            return None
        if len(words) == 1:
            return whole if self._is_meant(link, whole) else None
        # After a colon, a sentence is advice under a heading.
        is_told = self._name == "passphrase" if word == ":" else word.partition(" ")[0] in vocabulary.ENGLISH_LINKS
        return (
            whole
            if vocabulary.SPELLED_OUT.match(self._lower, whole[1]) or (is_told and _is_passphrase(words))
            else None
        )

    def _is_talk(self, link: str, words: list[str]) -> bool:
        """Whether the build of the sentence shows that the words after `link` are no password, however unusual."""
        if link in vocabulary.WEAK_LINKS:
            is_any_one = len(words) > 1 and words[0] in ("a", "an", "another") and words[-1] == "one"
            return is_any_one or not vocabulary.PURPOSES.isdisjoint(words[:1])
        if link in ("is", "was") and len(words) > 1 and vocabulary.NOT_THE_SUBJECT.search(self._lead):
            return True
        return len(words) > 2 and words[0] in vocabulary.VERDICTS and any(map(_is_plain, words[1:]))

    def _is_meant(self, link: re.Match[str], value: Span) -> bool:
        """Whether a word that could be a remark is the password itself, as in "I changed it to incorrect"."""
        word, told_by = self._lower[slice(*value)], link[0].strip()
        if vocabulary.SPELLED_OUT.match(self._lower, value[1]):
            return True
        if word in vocabulary.NO_VALUES or self._is_variable(word, value[0]):
            return False
        return (
            told_by in vocabulary.WEAK_LINKS
            or told_by.endswith("literally")
            or (link[0] == "=" and self._lead.endswith("_"))
        )

    def _phrase(self, at: int) -> tuple[list[str], Span | None]:
        """All the words from here, up to a sign or to where the sentence turns to something else."""
        words: list[str] = []
        end = at
        while len(words) < _MOST_WORDS and (found := _PHRASE_WORD.match(self._lower, end + bool(words), at + _LONGEST)):
            if vocabulary.PHRASE_END.match(self._lower, found.start()):
                break
            words.append(found[0])
            end = found.end()
            if self._lower[end : end + 1] != " ":
                break
        return words, (at, end) if words else None

    def _apposed(self, at: int) -> Span | None:
        """A plain word straight after the name, as in "log in with password marmalade"."""
        if self._name not in ("password", "passphrase") or self._lower[self._end] != " ":
            return None
        if not (vocabulary.USED.search(self._lead) or vocabulary.NOTHING_ELSE.fullmatch(self._lower)):
            return None
        span = self._words(at, after_colon=False)
        if span is None or vocabulary.SUBJECT_OF_A_CLAUSE.match(self._lower, at):
            return None
        words = self._lower[at : span[1]].split()
        is_thing = stems(words[:1])[0] in vocabulary.COMPOUNDS or words[-1] == "times"
        return None if is_thing or words[0] in vocabulary.ORDINARY else span

    def _words(self, at: int, *, after_colon: bool) -> Span | None:
        words: list[str] = []
        end = at
        while len(words) < _MOST_WORDS and (found := _WORDS.match(self._lower, end + bool(words), at + _LONGEST)):
            if found[0] in vocabulary.AFTER_A_VALUE and self._kind != "phrase":
                break
            words.append(found[0])
            end = found.end()
            if self._lower[end : end + 1] != " ":
                break
        unusual = sum(not _is_remark(each) for each in words)
        if words and vocabulary.IN_A_CLAUSE.match(self._lower, end - len(words[-1])) and not _is_remark(words[-1]):
            unusual -= 1
        value = self._text[at:end]
        if not words or unusual * 2 <= len(words) or is_placeholder(value) or self._is_variable(value, at):
            return None
        # After a colon, a sentence is advice under a heading.
        return None if after_colon and len(words) < 3 and self._lower[end : end + 1] == " " else (at, end)


def _is_passphrase(words: list[str]) -> bool:
    """Whether they can't be a remark on the password, as "I love my dog" and "the cat in the hat" can't."""
    if len(words) < 3 or words[0] in vocabulary.OPENS_A_REMARK or not vocabulary.OF_PASSWORDS.isdisjoint(words):
        return False
    if words[0] in vocabulary.SUBJECTS:
        return True
    start = next((place for place, word in enumerate(words) if word not in STOP_WORDS), len(words))
    telling = words[start : start + 2]
    if telling and telling[0] in vocabulary.ORDINARY:  # "Long live the king" goes on unlike "long and dull".
        telling = telling[1:]
    return bool(telling) and not (_is_remark(telling[0]) or vocabulary.INFLECTED.fullmatch(telling[0]))


def _is_plain(word: str) -> bool:
    return word in vocabulary.ORDINARY or word in vocabulary.OPENS_A_REMARK


def _is_remark(word: str) -> bool:
    parts = re.split("[-_]", word)
    if vocabulary.ORDINARY.issuperset(parts) or vocabulary.IBERIAN_REMARK.fullmatch(word):
        return True
    last = parts[-1]
    return vocabulary.INFLECTED.fullmatch(last) is not None and stems([last])[0] in vocabulary.REMARK_STEMS


def _trimmed(run: str) -> str:
    """Without the sentence's punctuation. An exclamation mark stays, since many passwords end in one."""
    return _NEXT_FIELD.split(run.rstrip(".,;:?)]}\"'`"), maxsplit=1)[0] if len(run) < 200 else run.rstrip(".,;)\"'")


def _is_mixed(value: str) -> bool:
    return re.search(r"\d|\w[!@#$%^&*+=~]+\w|^[!@#$]\w|\w[@#$%^&]$", value) is not None

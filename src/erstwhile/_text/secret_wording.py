"""Secrets that the words around them give away: "my PIN is 4821", "hunter2 is the password", `API_KEY=…`.

Each name of a secret is followed for a bounded stretch only, which keeps the whole linear.
"""

import re
from collections.abc import Iterator

from erstwhile._text.secret_shapes import Span, is_placeholder
from erstwhile._text.words import STOP_WORDS, stems

# By the kind of value that each takes: patterns that start with a plain letter, with commas between them.
_NAMES = {
    "phrase": "seed (?:phrase|words), recovery (?:phrase|words), mnemonic phrase, security answer, secret answer",
    "password": """
        pass ?(?:word|phrase)s?, passwd, pwd?, passwort, kennwort, contrase[nñ]a, clave, mots? de passe, mdp, senha,
        palavra[- ]passe, wi-?fi (?:key|code|pass), network key, wlan-schlüssel,
        密码, 密碼, 口令, パスワード, 合言葉""",
    "code": """
        pin(?:[ -]?(?:code|number|nummer))?, pass ?code, puk, cv[vc]2?, otp, geheim(?:zahl|nummer), türcode, digicode,
        zugangscode, code (?:secret|confidentiel|d'accès|de (?:la |ma )?(?:carte|porte)),
        co(?:de|mbination) (?:for|to|of) (?:the|my|our) (?:[a-z]+ )?(?:door|gate|garage|alarm|safe|[a-z]*lock[a-z]*),
        c[oó]digo (?:secreto|de (?:seguridad|segurança|acceso|acesso|verificaci[oó]n|verificação)), code, combination,
        暗証番号, 验证码, 驗證碼, 認証コード""",
    "key": """
        api[ _-]?key, access[ _-]?key, private[ _-]?key, secret(?:[ _-]?key)?, token, bearer, credentials?, login,
        pass, key, api-schlüssel, cl[eé] (?:d')?api, chave, 密钥, 密鑰, 令牌, apiキー, トークン""",
    "number": """
        ssn, social (?:security|insurance), social(?: number)?, sin, national (?:insurance|id|identity), ni number,
        nino, nhs number, passport,
        tax (?:id|file number), id(?:entity)? (?:card|number), driv(?:er'?s?|ing) licen[cs]e, aadhaa?r, personnummer,
        bsn, pesel, dni, nie, nif, cpf, curp, codice fiscale, steuer(?:-?id|identifikationsnummer), pasaporte,
        sozialversicherungsnummer, personalausweis(?:nummer)?, s[eé]curit[eé] sociale, s[eé]cu, seguridad social,
        passeport, passaporte, reisepass(?:nummer)?, 身份证, 身分證, 护照, マイナンバー, 個人番号,
        iban, bank account, card number, credit card, debit card, kontonummer, kreditkarte(?:nnummer)?, kartennummer,
        tarjeta, carte bancaire, cartão, 卡号, カード番号""",
}
_CJK = "\u3000"
_PATTERNS = {kind: [name.strip() for name in names.split(",")] for kind, names in _NAMES.items()}
_KINDS = {kind: re.compile("|".join(names)) for kind, names in _PATTERNS.items()}
_ALL = [name for names in _PATTERNS.values() for name in names]


def _by_first_letter(names: list[str]) -> str:
    """`re` tries alternatives one by one, so this is several times quicker than joining them."""
    letters = dict.fromkeys(name[0] for name in names)
    return "|".join(f"{letter}(?:{'|'.join(name[1:] for name in names if name[0] == letter)})" for letter in letters)


_NAME = re.compile(rf"(?<![a-zà-ÿ])(?:{_by_first_letter([name for name in _ALL if name < _CJK])})(?![a-zà-ÿ])")
_UNSPACED_NAME = re.compile("|".join(name for name in _ALL if name > _CJK))
# These also end other words: dbPassword, Routerpasswort, accessToken.
_JOINED_NAMES = {
    word: re.compile(rf"{word}(?<=[a-z]{word}){rest}(?![a-z])")
    for word, rest in {"passwor": "[dt]", "kennwort": "", "token": "", "secret": ""}.items()
}
# Names that mean a secret only after certain words.
_QUALIFIERS = {
    "code": re.compile(
        r"\b(?:door|gate|garage|alarm|safe|(?:un|pad)?lock|locker|lockbox|keypad|entry|access|security|verification"
        r"|backup|recovery|2fa|mfa|one-time|login|auth|authentication|authenticator|secret|atm|building) $"
    ),
    "social": re.compile(r"\bmy $"),
    "sin": re.compile(r"\bmy $"),
    "combination": re.compile(r"\b(?:safe|(?:pad)?lock|locker) $"),
}
_VAGUE = frozenset({"key", "pass", "login", "token", "secret", "chave", "credential", "credentials", "bearer"})
_SHORT = frozenset({"pwd", "clave", "passwords"})
_ABOUT_SECRETS = re.compile(
    r"[ _-]?(?:manager|polic|reset|protect|generat|hash|length|field|strength|requirement|hint|recovery|input|label"
    r"|file|path|limit|count|type|name|url|pad|fee|bill|debt|balance|benefit|payment|photo|office|expir)"
)

_REACH = 100
_LONGEST = 512
_LINK = re.compile(
    r"""["'\]*]{0,3}[ \t]{0,8}(?::=|=>|->|=(?!=)|:)[*]{0,2}\s{0,8}
    | (?:'s|\ (?:is|was|are|be|to|es|era|sea|será|ist|lautet|war|auf|c'est|est|était|é|para|a|por|en|-|—))
      (?:,?\ (?:now|still|just|simply|actually|currently|definitely|probably|literally|always|ahora|jetzt|maintenant
      |agora))?:?\s{1,8}
    | (?:是|为|為|改成|设成|は|が|を)[:,、]?\ ?""",
    re.VERBOSE,
)
_WEAK_LINKS = frozenset({"to", "auf", "para", "a", "por", "en"})
_CHANGED = re.compile(r"\b(?:chang|set|reset|updat|switch|cambi|mud|alter|troqu)|geändert")
# The next sentence still tells it if it starts like "It's" or "The new one is".
_STOP = re.compile(r"[.!?](?<! n[or]\.)(?=\s)(?!\s{1,2}(?:it'?s|it is|(?:the )?new one|now it|es |c'est|é ))|[。\n;]")
_SOURCE_CODE = re.compile(r"""[=<>{}\n]|\w\(|["'][ ,]""")
_NEXT_FIELD = re.compile(r"[,;](?=\D*$)|&\w+=")
_ANOTHER = re.compile(r"""["'`]?,? (?:to|but|and now|now|or|a|auf|para|/) """)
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
_UNIT = re.compile(
    r" ?(?:char|digit|letter|bit|byte|day|time|year|minute|second|hour|dollar|euro|mm|caract|zeichen|位|桁|文字)"
)
_NOT_A_VALUE = re.compile(
    r"[@(]\w+[/,]|-----|\S*\.(?:json|ya?ml|pem|txt|pdf)\b|\d+%|\d+-(?:hour|minute|month|year|week)|credential"
    r"|[a-z]+://|www\.|\S*@\S+\.[a-z]{2,}$|[a-z_][\w.]*[(\[]|[a-z_]+(?:\.[a-z_]+)+$|[~.]{0,2}/|\d+(?:st|nd|rd|th|s)$"
    r"|\d+[+-]?(?:[a-z]+-)?(?:char|digit|bit|byte|factor|step|day)|(?:sha|aes|md|argon|pbkdf|wpa|utf|base|oauth|rsa|win"
    r"dows|office|ps|ed|v|ec|s)-?\d{1,5}(?:id)?$|v\d+\.\d|(?:1password|2fa|auth0)$"
)
_WORDS = re.compile(r"[a-zß-ӿ]{2,30}+(?:[-_][a-zß-ӿ]{1,30}+){0,8}+(?![\d_'(\[=]|\.\w)")
_DESCRIPTIONS = """
    wrong correct incorrect invalid valid weak strong secure insecure safe unsafe long short simple easy hard difficult
    complex unique different empty blank missing null none true false nil undefined string str text varchar char int
    optional mandatory necessary important essential crucial good bad fine ok okay great terrible new old right case
    sensitive private secret lost gone forgotten written hidden unknown known sent kept set reset shown given stolen due
    never always often still already something anything nothing one two like really pretty quite super way less least
    somewhere saved inside enough similar random available password yes please sure log login get make access
    no la el un una muy mi tu su en de que incorrecta correcta segura débil demasiado larga corta fácil importante
    nicht zu sehr falsch richtig sicher unsicher abgelaufen schwach der die das ein eine im auf mir leider weg und
    trop pas très le les une sur dans incorrecte faible expiré oublié bon et mon ma y e
    não muito uma um o na errada errado fraca forte incorreta correta minha
"""
_ORDINARY = STOP_WORDS | frozenset(_DESCRIPTIONS.split())
_AFTER_A_VALUE = STOP_WORDS | {"yesterday", "today", "last", "btw", "please", "y", "und", "et", "pero", "aber", "mais"}
_INFLECTED = re.compile(r".{2,}(?:ed|ing|ly|able|ible|ada|ado|ida)")
# An ending proves nothing, as "tigerlily" and "sterling" show. These are what is said of passwords in such forms.
_REMARKS = """
    accept allow annoy apparent ask attach auto autofill block break cache capitalize careful change check clear
    complete complicate compromise configure confirm confuse constant copy correct corrupt crack create current decline
    decode decrypt define definite delete deny deprecate direct disable display email embarrass enable encode encrypt
    enforce enter exact expect expire expose fail final flag force forget frequent frustrate generate guess hack
    hardcode hash horrible immediate include instant irritate leak limit list load lock manage manual mask match
    memorable memorize mention mess mismatch misplace miss misspell mistype modify need normal obvious outdate pend
    phish possible predict print probable proper protect provide quick read recent recognize recover redact refuse
    regular reject remember remove renew repeat replace request require reset restore restrict retrieve reuse revoke
    ridiculous rotate salt save scramble share show slow specify store successful supply support suppose suspend sync
    type unacceptable unavailable unbreakable unchanged uncrackable unencrypted unguessable unhashed unprotected
    unreadable unrecoverable unsalted unsupported unusable unused update use usual validate verify visible vulnerable
    work
"""
_REMARK_STEMS = frozenset(stems([*_REMARKS.split(), *_DESCRIPTIONS.split()]))
_IBERIAN_REMARK = re.compile(
    r"(?:alter|bloque|caduc|cambi|cifr|complic|criptograf|desactiv|desativ|encript|equivoc|expir|filtr|guard|hacke"
    r"|mud|olvid|rechaz|recus|rob|roub|troc|vaz|actualiz|atualiz)ad[ao]"
    r"|(?:compromet|esquec|inv[aá]l|perd|proteg|redefin|repet|requer|restablec|v[aá]l|venc)ida"
)
# Any verb or adverb, where the sentence goes on as it only can after one.
_IN_A_CLAUSE = re.compile(
    r"\w+(?:ed (?:by|in|into|inside|under|at|to|from|with|as|every|after|before|up|out|on (?:the|a|my|your))"
    r"|ing (?:me|us|him|her|them|my|the|a|an|up|out|to)|ly (?:too|not|very|a|an|the))\b"
)
_WHAT_FOR = re.compile(r"(?: (?:for|to|of|on|at|del?|du|da|do|für)(?: [\w.'-]{1,20}){1,3})?(?:,|[,.?!] it)?")
# Without spaces, only the end of the sentence shows where a value ends.
_UNSPACED_VALUE = re.compile(r"(?<=是)([\u4e00-\u9fff]{2,12})(?=[。,!]|$)|(?<=は)([\u3041-\u9fff]{2,12}?)(?=です|だよ)")
_UNSPACED_REMARK = re.compile("什[么麼]|多少|啥|不|没|很|太|的|了|何|ない|い$|秘密|大切|重要|必要|簡単|安全|同じ")
_ANY_ONE = re.compile(
    r"\b(?:a|an|your|their|each|every|any|strong|good|if|whether|when|that|user's|un|una|ein) (?:\w+ )?$"
)
_USED = re.compile(
    r"\b(?:us(?:e[sd]?|ing)|with|tr(?:y|ied)|(?:enter|type)(?:e?d)?)(?: the)?(?: wi-?fi)? $"
    r"|\b(?:user(?: ?name)?|login|as)(?::| is)? (?!(?:and|or|the|a|your|my)\b)[\w.@+-]{2,40}(?:,|,? and)? $"
)
_NOTHING_ELSE = re.compile(r"(?:[\w-]{1,20} )?pass(?:word|phrase) \w{4,30}\s{0,8}")
# "Use the password vault" names a thing, where "use the password marmalade" tells one.
_THINGS = """
    access app attribute auth authentication based below book box button change changes checker column complexity
    confirmation database dialog encryption entry feature flag flow form function grant help helper history instead
    issue keeper library link list login logins management method module option page parameter plugin problem prompt
    property question rotation rule rules screen security service settings storage store support sync tips today
    tomorrow tool trouble twice validation validator value variable vault verification wallet widget yesterday
"""
_COMPOUNDS = frozenset(_THINGS.split())
_SUBJECT_OF_A_CLAUSE = re.compile(r"\w{1,30} (?:just )?(?:gave|sent|told|set|chose|wrote|left|made|\w{2,20}ed)\b")
_TOLD_FIRST = re.compile(
    r" (?:is|was|as|es|ist|als|est|comme|é|como) "
    r"(?:my|the|our|his|her|mi|la|el|meine?|das|die|mon|le|a|o|minha|meu)(?: [\w'-]{1,20}){0,2}[ -]$"
)

_ASKING = re.compile(
    r"\b(?:what(?:'?s| is| was| are| should| would)|enter|type|(?:tell|give|send|remind|read) (?:me|us|out)|provide"
    r"|share|paste|confirm|verify|(?:i|we)(?:'ll| will)? (?:\w+ )?need|(?:can|could|may) (?:i|we) (?:have|get)"
    r"|do you (?:have|know|remember)|cu[aá]l|dime|dame|introdu\w+|ingres\w+|indi[cq]\w+|wie (?:lautet|ist)|was ist"
    r"|gib|geben|nenne\w?|quel(?:le)? est|entre[rz]|saisi\w+|donne\w?|qual|digite|informe|insira)"
    r"(?: [\w'-]{1,20}){0,5}[ -]$"
    r"|\b(?:what|which)(?: \w+)? $|(?:输入|告诉|提供|輸入).{0,12}$"
)
_ASKING_AFTER = re.compile(r".{0,6}(?:是什么|是什麼|是多少|多少|は何|教えて|入力|は\?)")
_BARE_PROMPT = re.compile(
    r"\W*(?:(?:and|now|ok|y|und|et|e),? )?(?:(?:your|the|tu|su|dein|ihr|votre|ton|sua|a) )?(?:\w+[ -])?"
)
_WARNING = re.compile(r"\b(?:never|not|don't|nunca|no|nie|niemals|nicht|jamais|não)\b|不要|请勿|ないで")


def find(text: str) -> Iterator[Span]:
    lower = text.lower()
    for kind, name in _names(lower):
        told = _Telling(text, lower, kind, name)
        yield from told.after()
        if span := told.before():
            yield span


def asks(text: str) -> bool:
    lower = text.lower()
    for _, name in _names(lower):
        if name[0] in _VAGUE and name[0] not in ("token", "credentials"):
            continue
        before = re.split(r"[.!?\n。]", lower[max(0, name.start() - _REACH) : name.start()])[-1]
        after = lower[name.end() : name.end() + 20]
        if _WARNING.search(before.rpartition(",")[2]) or "ないで" in after:
            continue
        if _ASKING.search(before) or _ASKING_AFTER.match(after):
            return True
        if _BARE_PROMPT.fullmatch(before) and re.fullmatch(r" ?[?:]\W*|,? please\W*", after):
            return True
    return False


def _names(lower: str) -> Iterator[tuple[str, re.Match[str]]]:
    patterns = [_NAME, *(pattern for word, pattern in _JOINED_NAMES.items() if word in lower)]
    if not lower.isascii():
        patterns.append(_UNSPACED_NAME)
    for name in (name for pattern in patterns for name in pattern.finditer(lower)):
        start, word = name.start(), name[0]
        if word in _QUALIFIERS and not _QUALIFIERS[word].search(lower, max(0, start - 20), start):
            continue
        if not _ABOUT_SECRETS.match(lower, name.end()):
            yield next(kind for kind, names in _KINDS.items() if names.fullmatch(word)), name


class _Telling:
    """One mention of a secret by name, and the search for its value."""

    def __init__(self, text: str, lower: str, kind: str, name: re.Match[str]) -> None:
        self._text, self._lower, self._kind, self._name = text, lower, kind, name[0]
        self._start, self._end = name.span()
        self._takes_words = kind in ("password", "phrase") or self._name in ("passcode", "pass code")
        self._lead = lower[max(0, self._start - 60) : self._start]

    def before(self) -> Span | None:
        if self._name in _VAGUE or not (told := _TOLD_FIRST.search(self._lead)):
            return None
        end = self._start - len(self._lead) + told.start()
        value = self._lower[max(0, end - 128) : end].rpartition(" ")[2]
        return self._shaped(end - len(value), linked=False) if value else None

    def after(self) -> Iterator[Span]:
        end = self._end
        if not self._takes_words and not _UNLIKE_PROSE.search(self._text, end, end + _REACH + 20):
            return
        first = _LINK.match(self._lower, end)
        stop = _STOP.search(self._lower, first.end() if first else end, end + _REACH + 20)
        limit = min(stop.start() if stop else len(self._lower), end + (40 if self._name in _VAGUE else _REACH))
        if (again := self._lower.find(self._name, end, limit)) >= 0:
            limit = again + 1  # The next mention takes over.
        links = {link.end(): link for link in _LINK.finditer(self._lower, end, limit)}
        if not _CHANGED.search(self._lead + self._lower[end:limit]):
            links = {at: link for at, link in links.items() if link[0].strip() not in _WEAK_LINKS}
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
                if self._name != "passwords" and not _ANOTHER.match(self._lower, told):
                    return

    def _is_loose(self, at: int) -> bool:
        """Whether a value may stand here with no "is" before it."""
        between = self._lower[self._end : at]
        if self._kind == "number":
            return re.fullmatch(r"\W*(?:card |account )?(?:number|no|nr|num|号码?|番号)?\W*", between) is not None
        if self._name in _VAGUE:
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
        if len(value) < 4 or is_placeholder(value) or _NOT_A_VALUE.match(value.lower()):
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
        if found is None or _DATE.fullmatch(found[0]) or _UNIT.match(self._lower, found.end()):
            return None
        between = self._lower[self._end : start]
        if re.search(
            r"\b(?:order|phone|call|ticket|zip|postal|room|flight|reference|year|price|cost|total)\b", between
        ):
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
        return len(value) >= 8 and (scrambled >= 1 or (_is_mixed(value) and self._name not in _VAGUE))

    def _is_variable(self, value: str, at: int) -> bool:
        """In source code an unquoted name is no value."""
        assigned = self._text[max(0, at - 3) : at] == " = " or (self._text[at - 1] == "=" and "_" in value)
        return assigned and value.isidentifier() and not re.search(r"\d", value)

    def _worded(self, link: re.Match[str]) -> Span | None:
        """A value of plain words, which only the sentence tells from a remark such as "my password is too short"."""
        word, at = link[0].strip(), link.end()
        between = self._lower[self._end : link.start()]
        if not self._takes_words or self._name in _SHORT or word in ("-", "—"):
            return None
        if word == "be" and not between.endswith(" will"):  # "Must be" tells a rule.
            return None
        if _ANY_ONE.search(self._lead) and self._name not in ("senha", "palavra-passe"):  # Portuguese "a" is "the".
            return None
        if not _WHAT_FOR.fullmatch(between.removesuffix(" will")):
            return None
        if unspaced := _UNSPACED_VALUE.match(self._lower, at):
            return None if _UNSPACED_REMARK.search(unspaced[0]) else unspaced.span()
        return self._words(at, after_colon=word == ":")

    def _apposed(self, at: int) -> Span | None:
        """A plain word straight after the name, as in "log in with password marmalade"."""
        if self._name not in ("password", "passphrase") or self._lower[self._end] != " ":
            return None
        if not (_USED.search(self._lead) or _NOTHING_ELSE.fullmatch(self._lower)):
            return None
        span = self._words(at, after_colon=False)
        if span is None or _SUBJECT_OF_A_CLAUSE.match(self._lower, at):
            return None
        first = self._lower[at : span[1]].partition(" ")[0]
        return None if first in _COMPOUNDS or first in _ORDINARY else span

    def _words(self, at: int, *, after_colon: bool) -> Span | None:
        words: list[str] = []
        end = at
        while len(words) < 24 and (found := _WORDS.match(self._lower, end + bool(words), at + _LONGEST)):
            if found[0] in _AFTER_A_VALUE and self._kind != "phrase":
                break
            words.append(found[0])
            end = found.end()
            if self._lower[end : end + 1] != " ":
                break
        unusual = sum(not _is_remark(each) for each in words)
        if words and _IN_A_CLAUSE.match(self._lower, end - len(words[-1])) and not _is_remark(words[-1]):
            unusual -= 1
        value = self._text[at:end]
        if not words or unusual * 2 <= len(words) or is_placeholder(value) or self._is_variable(value, at):
            return None
        # After a colon, a sentence is advice under a heading.
        return None if after_colon and len(words) < 3 and self._lower[end : end + 1] == " " else (at, end)


def _is_remark(word: str) -> bool:
    parts = re.split("[-_]", word)
    if _ORDINARY.issuperset(parts) or _IBERIAN_REMARK.fullmatch(word):
        return True
    last = parts[-1]
    return _INFLECTED.fullmatch(last) is not None and stems([last])[0] in _REMARK_STEMS


def _trimmed(run: str) -> str:
    """Without the sentence's punctuation. An exclamation mark stays, since many passwords end in one."""
    return _NEXT_FIELD.split(run.rstrip(".,;:?)]}\"'`"), maxsplit=1)[0] if len(run) < 200 else run.rstrip(".,;)\"'")


def _is_mixed(value: str) -> bool:
    return re.search(r"\d|\w[!@#$%^&*+=~]+\w|^[!@#$]\w|\w[@#$%^&]$", value) is not None

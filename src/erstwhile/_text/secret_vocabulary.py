"""The words by which `secret_wording` knows a secret, in lower case: its names, and what is said around one."""

import re

from erstwhile._text.words import STOP_WORDS, stems

_FOR_A_LOCK = "(?:for|to|of) (?:the|my|our) (?:[a-z]+ )?(?:door|gate|garage|alarm|safe|[a-z]*lock[a-z]*)"
# By the kind of value that each takes: patterns that start with a plain letter, with commas between them.
NAMES = {
    "phrase": "seed (?:phrase|words), recovery (?:phrase|words), mnemonic phrase, security answer, secret answer",
    "password": """
        pass ?(?:word|phrase)s?, passwd, pwd?, passwort, kennwort, contrase[nñ]a, clave, mots? de passe, mdp, senha,
        palavra[- ]passe, wifi (?:key|code|pass), wi-fi (?:key|code|pass), network key, wlan-schlüssel,
        密码, 密碼, 口令, パスワード, 合言葉""",
    "code": f"""
        pin(?:[ -]?(?:code|number|nummer))?, pass ?code, puk, cv[vc]2?, otp, geheim(?:zahl|nummer), türcode, digicode,
        zugangscode, code (?:secret|confidentiel|d'accès|de (?:la |ma )?(?:carte|porte)),
        code {_FOR_A_LOCK}, combination {_FOR_A_LOCK},
        c[oó]digo (?:secreto|de (?:seguridad|segurança|acceso|acesso|verificaci[oó]n|verificação)), code, combination,
        暗証番号, 验证码, 驗證碼, 認証コード""",
    "key": """
        api[ _-]?key, access[ _-]?key, private[ _-]?key, secret(?:[ _-]?key)?, token, bearer, credentials?, login,
        pass, key, api-schlüssel, cl[eé] (?:d')?api, chave, 密钥, 密鑰, 令牌, apiキー, トークン""",
    "number": """
        ssn, social (?:security|insurance), social(?: number)?, sin, national (?:insurance|id|identity), ni number,
        nino, nhs number, passport,
        tax (?:id|file number), id (?:card|number), identity (?:card|number), driv(?:er'?s?|ing) licen[cs]e,
        aadhaa?r, personnummer,
        bsn, pesel, dni, nie, nif, cpf, curp, codice fiscale, steuer(?:-?id|identifikationsnummer), pasaporte,
        sozialversicherungsnummer, personalausweis(?:nummer)?, s[eé]curit[eé] sociale, s[eé]cu, seguridad social,
        passeport, passaporte, reisepass(?:nummer)?, 身份证, 身分證, 护照, マイナンバー, 個人番号,
        iban, bank account, card number, credit card, debit card, kontonummer, kreditkarte(?:nnummer)?, kartennummer,
        tarjeta, carte bancaire, cartão, 卡号, カード番号""",
}
# These also end other words: dbPassword, Routerpasswort, accessToken. Each has a pattern for its end.
JOINED_NAMES = {"passwor": "[dt]", "kennwort": "", "token": "", "secret": ""}
# Names that mean a secret only after certain words.
QUALIFIERS = {
    "code": re.compile(
        r"\b(?:door|gate|garage|alarm|safe|(?:un|pad)?lock|locker|lockbox|keypad|entry|access|security|verification"
        r"|backup|recovery|2fa|mfa|one-time|login|auth|authentication|authenticator|secret|atm|building) $"
    ),
    "social": re.compile(r"\bmy $"),
    "sin": re.compile(r"\bmy $"),
    "combination": re.compile(r"\b(?:safe|(?:pad)?lock|locker) $"),
}
VAGUE = frozenset({"key", "pass", "login", "token", "secret", "chave", "credential", "credentials", "bearer"})
SHORT = frozenset({"pwd", "clave", "passwords"})
ABOUT_SECRETS = re.compile(
    r"[ _-]?(?:manager|polic|reset|protect|generat|hash|length|field|strength|requirement|hint|recovery|input|label"
    r"|file|path|limit|count|type|name|url|pad|fee|bill|debt|balance|benefit|payment|photo|office|expir)"
)

LINK = re.compile(
    r"""["'\]*]{0,3}[ \t]{0,8}(?::=|=>|->|=(?!=)|:)[*]{0,2}\s{0,8}
    | (?:'s|\ (?:is|was|are|be|to|es|era|sea|será|ist|lautet|war|auf|c'est|est|était|é|para|a|por|en|-|—))
      (?:,?\ (?:now|still|just|simply|actually|currently|definitely|probably|literally|always|ahora|jetzt|maintenant
      |agora))?:?\s{1,8}
    | (?:是|为|為|改成|设成|は|が|を)[:,、]?\ ?""",
    re.VERBOSE,
)
WEAK_LINKS = frozenset({"to", "auf", "para", "a", "por", "en"})
ENGLISH_LINKS = frozenset({"'s", "is", "is:", "is,", "was", "was:", "are", "be", "to", "to:", "=", "=>", "->", ":="})
CHANGED = re.compile(r"\b(?:chang|set|reset|updat|switch|cambi|mud|alter|troqu)|geändert")
# The next sentence still tells it if it starts like "It's" or "The new one is".
STOP = re.compile(r"[.!?](?<! n[or]\.)(?=\s)(?!\s{1,2}(?:it'?s|it is|(?:the )?new one|now it|es |c'est|é ))|[。\n;]")
ANOTHER = re.compile(r"""["'`]?,? (?:to|but|and now|now|or|a|auf|para|/) """)
UNIT = re.compile(
    r" ?(?:char|digit|letter|bit|byte|day|time|year|minute|second|hour|dollar|euro|mm|caract|zeichen|位|桁|文字)"
)
NOT_A_VALUE = re.compile(
    r"[@(]\w+[/,]|-----|\S*\.(?:json|ya?ml|pem|txt|pdf)\b|\d+%|\d+-(?:hour|minute|month|year|week)|credential"
    r"|[a-z]+://|www\.|\S*@\S+\.[a-z]{2,}$|[a-z_][\w.]*[(\[]|[a-z_]+(?:\.[a-z_]+)+$|[~.]{0,2}/|\d+(?:st|nd|rd|th|s)$"
    r"|\d+[+-]?(?:[a-z]+-)?(?:char|digit|bit|byte|factor|step|day)|(?:sha|aes|md|argon|pbkdf|wpa|utf|base|oauth|rsa|win"
    r"dows|office|ps|ed|v|ec|s)-?\d{1,5}(?:id)?$|v\d+\.\d|(?:1password|2fa|auth0)$"
)
OTHER_NUMBER = re.compile(r"\b(?:order|phone|call|ticket|zip|postal|room|flight|reference|year|price|cost|total)\b")

_DESCRIPTIONS = """
    wrong correct incorrect invalid valid weak strong secure insecure safe unsafe long short simple easy hard difficult
    complex unique different empty blank missing null none true false nil undefined string str text varchar char int
    optional mandatory necessary important essential crucial good bad fine ok okay great terrible new old right case
    sensitive private secret lost gone forgotten written hidden unknown known sent kept set reset shown given stolen due
    never always often still already something anything nothing one two like really pretty quite super way less least
    somewhere saved inside enough similar random available password yes please sure log login get make access
    part via every even forever misma mesma même gleiche selbe mehr
    no la el un una muy mi tu su en de que incorrecta correcta segura débil demasiado larga corta fácil importante
    nicht zu sehr falsch richtig sicher unsicher abgelaufen schwach der die das ein eine im auf mir leider weg und
    trop pas très le les une sur dans incorrecte faible expiré oublié bon et mon ma y e
    não muito uma um o na errada errado fraca forte incorreta correta minha
"""
ORDINARY = STOP_WORDS | frozenset(_DESCRIPTIONS.split())
AFTER_A_VALUE = STOP_WORDS | {"yesterday", "today", "last", "btw", "please", "y", "und", "et", "pero", "aber", "mais"}
INFLECTED = re.compile(r".{2,}(?:ed|ing|ly|able|ible|ada|ado|ida)")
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
_VERDICTS = """
    wrong incorrect invalid valid lost gone forgotten written hidden unknown known sent kept set reset shown given
    stolen nicht falsch richtig zu trop pas très muy demasiado incorrecta não muito errada incorreta
"""
VERDICTS = frozenset(_VERDICTS.split())
"""A sentence that goes on from one of these is a remark, as "wrong every time I try" is."""
REMARK_STEMS = frozenset(stems([*_REMARKS.split(), *_DESCRIPTIONS.split()]))
IBERIAN_REMARK = re.compile(
    r"(?:alter|bloque|caduc|cambi|cifr|complic|criptograf|desactiv|desativ|encript|equivoc|expir|filtr|guard|hacke"
    r"|mud|olvid|rechaz|recus|rob|roub|troc|vaz|actualiz|atualiz)ad[ao]"
    r"|(?:compromet|esquec|inv[aá]l|perd|proteg|redefin|repet|requer|restablec|v[aá]l|venc)ida"
)
# Any verb or adverb, where the sentence goes on as it only can after one.
IN_A_CLAUSE = re.compile(
    r"\w+(?:ed (?:by|in|into|inside|under|at|to|from|with|as|every|after|before|up|out|on (?:the|a|my|your))"
    r"|ing (?:me|us|him|her|them|my|the|a|an|up|out|to)|ly (?:too|not|very|a|an|the))\b"
)
# "I reset my password to continue" tells what for, and not what to.
_PURPOSES = """
    access avoid comply connect continue expire finish fix get keep log login make match meet prevent proceed protect
    recover regain resolve restore satisfy secure see sign solve stay stop try unlock use verify
    acceder acessar entrar evitar iniciar poder proteger seguridad
"""
PURPOSES = frozenset(_PURPOSES.split())
NOT_THE_SUBJECT = re.compile(r"\b(?:with|about|what|where) (?:my|the|our|this) (?:\w+ )?$")
"""As in "the trouble with my password is"."""
WHAT_FOR = re.compile(r"(?: (?:for|to|of|on|at|del?|du|da|do|für)(?: [\w.'-]{1,20}){1,3})?(?:,|[,.?!] it)?")
# Without spaces, only the end of the sentence shows where a value ends.
UNSPACED_VALUE = re.compile(r"(?<=是)([\u4e00-\u9fff]{2,12})(?=[。,!]|$)|(?<=は)([\u3041-\u9fff]{2,12}?)(?=です|だよ)")
UNSPACED_REMARK = re.compile("什[么麼]|多少|啥|不|没|很|太|的|了|何|ない|い$|秘密|大切|重要|必要|簡単|安全|同じ")
ANY_ONE = re.compile(
    r"\b(?:a|an|your|their|each|every|any|strong|good|if|whether|when|that|user's|un|una|ein) (?:\w+ )?$"
)
USED = re.compile(
    r"\b(?:us(?:e[sd]?|ing)|with|tr(?:y|ied)|(?:enter|type)(?:e?d)?)(?: the)?(?: wi-?fi)? $"
    r"|\b(?:user(?: ?name)?|login|as)(?::| is)? (?!(?:and|or|the|a|your|my)\b)[\w.@+-]{2,40}(?:,|,? and)? $"
)
NOTHING_ELSE = re.compile(r"(?:[\w-]{1,20} )?pass(?:word|phrase) \w{4,30}\s{0,8}")
# "Use the password vault" names a thing, where "use the password marmalade" tells one.
_THINGS = """
    access app attribute auth authentication based below book box button change changes checker column complexity
    confirmation database dialog encryption entry feature flag flow form function grant help helper history instead
    issue keeper library link list login logins management method module option page parameter plugin problem prompt
    property question rotation rule rules screen security service settings storage store support sync tips today
    tomorrow tool trouble twice validation validator value variable vault verification wallet widget yesterday
    advice error example fail failure idea message suck suggestion troubleshooting work
"""
COMPOUNDS = frozenset(stems(_THINGS.split()))
SUBJECT_OF_A_CLAUSE = re.compile(r"\w{1,30} (?:just )?(?:gave|sent|told|set|chose|wrote|left|made|\w{2,20}ed)\b")
TOLD_FIRST = re.compile(
    r" (?:is|was|as|es|ist|als|est|comme|é|como) "
    r"(?:my|the|our|his|her|mi|la|el|meine?|das|die|mon|le|a|o|minha|meu)(?: [\w'-]{1,20}){0,2}[ -]$"
)

# What shows that the word is meant as it stands, though it could be a remark.
AS_A_WORD = re.compile(
    r"(?:the|these) (?:\w{1,10} )?(?:words?|phrase|sentence)(?:[,:] | (?!(?:that|which|you|we|on|in|from) ))"
    r"|(?:la palabra|das wort|le mot|a palavra) "
)
SPELLED_OUT = re.compile(
    r"[,.;]? \(?(?:(?:all|in|with|and) ){0,2}"
    r"(?:(?:lower ?case|upper ?case|caps)(?! lock| \w+ (?:is|are|required))|one word|no spaces"
    r"|spell?(?:ed|t)(?! (?:correctly|right|wrong))|a capital|(?:don't|do not) tell(?! me)"
    r"|keep (?:it|that) (?:secret|safe|to yourself))"
)
NO_VALUES = STOP_WORDS | {"something", "anything", "nothing", "null", "none", "nil", "undefined", "empty", "blank"}
NO_VALUES |= {"true", "false", "str", "string", "text", "required", "optional", "default", "one"}

PHRASE_END = re.compile(
    r"(?:but|because|since|though|although|if|which|btw|yesterday|anymore|thanks|y|und|et|pero|aber|mais"
    r"|(?:and|so|or) (?:i|i'm|it|it's|its|my|our|the|that|you|we|please|now|then|can|don't|do)"
    r"|for (?:the|my|our|all|both|every\w*|now|work)|(?:on|at|in) (?:my|our|case|work|home))\b"
    r"|(?:today|please)\b(?! \w)"
)
# A sentence about a password begins with one of these, or has one of its traits. Any other may be the password.
_REMARK_OPENERS = """
    in on at under with without from for about by of to as like inside behind near between over up down out off
    too very so quite pretty really rather way more less most also only not no being going getting
    something anything nothing somewhere what where how why which who when that
"""
_TRAITS = """
    password passwords phrase passphrase pin character characters letter letters digit digits number numbers
    symbol symbols word words mix combination variation name birthday date same default previous usual account login
    email security problem issue nightmare pain joke mess mystery hassle bit lot kind sort remember guess crack type
    username reason part thing own first second third last weakest argument field form hash parameter string variable
    router
"""
OPENS_A_REMARK = frozenset(_REMARK_OPENERS.split())
OF_PASSWORDS = frozenset(_TRAITS.split())
SUBJECTS = frozenset({"i", "i'm", "you", "we"})

ASKING = re.compile(
    r"\b(?:what(?:'?s| is| was| are| should| would)|enter|type|(?:tell|give|send|remind|read) (?:me|us|out)|provide"
    r"|share|paste|confirm|verify|(?:i|we)(?:'ll| will)? (?:\w+ )?need|(?:can|could|may) (?:i|we) (?:have|get)"
    r"|do you (?:have|know|remember)|cu[aá]l|dime|dame|introdu\w+|ingres\w+|indi[cq]\w+|wie (?:lautet|ist)|was ist"
    r"|gib|geben|nenne\w?|quel(?:le)? est|entre[rz]|saisi\w+|donne\w?|qual|digite|informe|insira)"
    r"(?: [\w'-]{1,20}){0,5}[ -]$"
    r"|\b(?:what|which)(?: \w+)? $|(?:输入|告诉|提供|輸入).{0,12}$"
)
# These ask how it went, or for a yes: "What happens when you enter your password?"
ASKING_ABOUT = re.compile(
    r"\b(?:did|have|when|after|before) you (?:\w+ )?(?:enter|type|paste|provide|confirm|verify|share)\b"
    r"|\b(?:wrong|problem|issue|trouble|help|happening|going on) (?:\w+ )?with (?:your|the) (?:\w+ )?$"
)
ASKING_WHETHER = re.compile(r" (?:is|was|has been) (?:\w+ed|reset|correct|right|working)\b")
ASKING_AFTER = re.compile(r".{0,6}(?:是什么|是什麼|是多少|多少|は何|教えて|入力|は\?)")
BARE_PROMPT = re.compile(
    r"\W*(?:(?:and|now|ok|y|und|et|e),? )?(?:(?:your|the|tu|su|dein|ihr|votre|ton|sua|a) )?(?:\w+[ -])?"
)
WARNING = re.compile(r"\b(?:never|not|don't|nunca|no|nie|niemals|nicht|jamais|não)\b|不要|请勿|ないで")
NO_ANSWER = re.compile(
    r"(?:no|not|never|sorry|thanks|thank you|nothing|why|what|which|where|how|can|could|do|does|is|hold|wait|hang"
    r"|give me|(?:i|we)(?:'d|'m|'ll|'ve)? (?:\w+ )?"
    r"(?:do not|don't|dont|not|can't|cannot|won't|forg[eo]t\w*|lost|need|have|think|rather))\b"
)
TELLS_HOW_IT_WENT = re.compile(
    r"\b(?:says|said|tried|happen(?:s|ed)|fail(?:s|ed)|work(?:s|ed)|locked|changed|expired|rejected|loading)\b"
)
NOD = re.compile(r"(?:(?:yes|yeah|yep|no|nope|ok|okay|sure|done|thanks|thank you|i do|i did|it work(?:s|ed))\b\W*+)++")

"""Greetings, thanks and nods: messages that neither tell nor ask anything."""

from typing import Final

from erstwhile._text.words import words

_LONGEST: Final = 200
_IDLE: Final = frozenset(
    words("ok okay k thanks thank you thx ty cheers hi hello hey there bye goodbye good morning evening night")
    + words("lol haha cool great nice perfect awesome got it sounds so very much a lot many go carry on continue")
    + words("please gracias muchas hola vale merci beaucoup salut bonjour danke vielen dank hallo obrigado obrigada")
    + words("muito oi olá grazie ciao 谢谢 好的 你好 ありがとう こんにちは")
)


def is_idle(text: str) -> bool:
    return len(text) <= _LONGEST and _IDLE.issuperset(word for word in words(text) if word[0].isalnum())

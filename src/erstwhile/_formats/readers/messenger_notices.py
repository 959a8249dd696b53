"""What Meta writes under a person's name. Newer downloads don't mark it."""

import re
from typing import Literal

_DONE_BY_SENDER = re.compile(
    r"(?:sent|shared) (?:an? |\d+ )(?:attachment|photo|video|link|story|post|reel|sticker|GIF|voice message"
    r"|(?:live )?location)s?\.|(?:unsent|pinned|unpinned) a message\.?|reacted \S{1,16} to your message"
    r"|(?:started|joined|missed) (?:an?|the|your) (?:video |audio )?(?:call|chat)(?: (?:with|from) .{1,80})?\."
    r"|(?:added|removed) .{1,200} (?:to|from) the group\.|(?:left|joined|created) the group\."
    r"|named the group .{1,200}\."
    r"|changed the (?:group photo|(?:chat )?theme(?: to .{1,80})?)\.|set the (?:emoji|quick reaction) to .{1,16}\."
    r"|set (?:the nickname for .{1,80}|\w+(?: own)? nickname) to .{1,80}\.|waved at .{1,80}[.!]"
)
_NOTICE = re.compile(
    r"Liked a message|Reacted \S{1,16} to your message|The (?:video |audio )?(?:call|chat) ended\."
    r"|You are now connected on Messenger\.?|Say hi to your new Facebook friend, .{1,80}"
)

# In any other wording or language, a notice is one plain sentence that names its sender as someone else would.
_AFTER_THE_NAME = re.compile(r" \S.{0,200}\.|[\u3041-\u9fff].{1,200}。|[\uac00-\ud7a3].{1,200}\.")
_SIGN_OF_TYPING = re.compile(
    r"[?!？！]|\.\.|\. |[我私僕]"
    r"|\b(?:I|me|my|here|ich|mein\w*|hier|yo|mi|aqu[ií]|je|mon|moi|ici|eu|meu|io|mio|ik|mijn)\b"
)
_ATTACHMENT = r"anhang|adjunto|pièce jointe|anexo|allegato|bijlage|załącznik|bilaga|вложени|添付|附件|첨부"
_ABOUT_THE_APP = re.compile(
    r"^ (?:\w+ed|sent|set|made|took|left) .{0,80}\b(?:group|chat|call|poll|message|admin|theme|nickname|approval)"
    rf"|{_ATTACHMENT}|\b(?:grupp|grupo|groupe|groep|grupę|csoport|групп|anruf|videochat|llamada|appel\b|chamada"
    r"|chiamata|umfrage|encuesta|sondage|enquete|spitzname|apodo|pseudo|apelido|nachricht|mensaje|mensagem|messaggio)"
    r"|グループ|通話|群组|群組|그룹",
    re.IGNORECASE,
)
_STANDS_FOR_MEDIA = re.compile(rf"(?=.*(?:{_ATTACHMENT})).{{1,60}}[.。]", re.IGNORECASE)


def judge(text: str, speaker: str, *, has_media: bool) -> Literal["notice", "doubtful", "speech"]:
    """A first name alone leaves a doubt, since it can be a word: "Will send it tomorrow."."""
    first = speaker.split()[0]
    rests = (text[len(name) + 1 :] for name in ("You", speaker, first) if text.startswith(f"{name} "))
    if _NOTICE.fullmatch(text) or any(map(_DONE_BY_SENDER.fullmatch, rests)):
        return "notice"
    if len(text) > 500 or _SIGN_OF_TYPING.search(text):
        return "speech"
    if has_media and _STANDS_FOR_MEDIA.fullmatch(text):
        return "notice"
    name = next((name for name in (speaker, first) if text.startswith(name)), None)
    if name is None or not _AFTER_THE_NAME.fullmatch(rest := text[len(name) :]):
        return "speech"
    return "notice" if name != first or has_media or _ABOUT_THE_APP.search(rest) else "doubtful"

"""What WhatsApp writes under a person's name, in the language of the phone that made the export."""

import re
from collections.abc import Mapping

from erstwhile._formats.times import without_marks

MARK = "\u200e"
SENTENCE_WORDS = 4
"""With so many words in lower case, a name is more likely a sentence."""

# Words in angle brackets in a script other than Latin-1 are all taken for a placeholder.
MEDIA = re.compile(
    r"<[^<>\n]{0,30}(?:omit|omis|omess|m[eé]di|mídia|ausgeschlossen|weggelaten|ocult|pominięt|utelat|uteslut|udeladt"
    r"|dahil edilmedi|[^\W\x00-\xff])[^<>\n]{0,40}>"
    r"|<[^<>\n:]{1,20}: ?[^<>\n]{1,250}\.\w{2,5}>"
    r"|(?:image|video|video note|audio|sticker|gif|document|contact card|view once [a-z ]{1,15}) omitted"
    r"|[^\n]{1,250}\.\w{2,5} \((?:file attached|datei angehängt|archivo adjunto|fichier joint|arquivo anexado"
    r"|file allegato|bestand bijgevoegd)\)"
    r"|(?:IMG|VID|AUD|PTT|STK|DOC)-\d{8}-WA\d+\.\w* \([^()\n]{1,40}\)"
    r"|[^\s:]{1,20}(?: [^\s:]{1,20})?\s?[:：] ?https://maps\.google\.com/\?q=-?[\d.]+,-?[\d.]+",
    re.IGNORECASE,
)

# In a language that is not known, the shape alone must do: <Mediji izostavljeni>.
FOREIGN_MEDIA = re.compile(r"<[A-ZÀ-Þ][^\W\d]{0,20}(?: [^\W\d]{1,20}){1,4}>")

# Android marks none of these, so only the very phrase counts. A line for each language.
_LIVE_LOCATION = """
live location shared
live-standort wird geteilt | live-standort geteilt
ubicación en tiempo real compartida
localisation en direct partagée | position en direct partagée
localização em tempo real compartilhada | localização atual compartilhada | localização em direto partilhada
posizione in tempo reale condivisa | posizione attuale condivisa
live locatie gedeeld | livelocatie gedeeld | live-locatie gedeeld
liveplats delad | livelokation delt | sanntidsposisjon delt | reaaliaikainen sijainti jaettu
udostępniono bieżącą lokalizację | udostępniono lokalizację na żywo
mevcut konum paylaşıldı | canlı konum paylaşıldı
lokasi terkini dibagikan
геоданные отправлены | передача геоданных | трансляція місцезнаходження
تمت مشاركة الموقع المباشر
מיקום בזמן אמת שותף
लाइव लोकेशन शेयर की गई
แชร์ตำแหน่งที่ตั้งปัจจุบันแล้ว
已共享实时位置 | 已分享即時位置 | 已分享實時位置
ライブ位置情報を共有しました
실시간 위치 공유됨
"""
_DELETED_OR_MISSED = """
null | this message was deleted | you deleted this message | waiting for this message
waiting for this message. this may take a while | missed voice call | missed video call
missed group voice call | missed group video call
diese nachricht wurde gelöscht | du hast diese nachricht gelöscht | warte auf diese nachricht
verpasster sprachanruf | verpasster videoanruf
se eliminó este mensaje | este mensaje fue eliminado | eliminaste este mensaje | esperando este mensaje
llamada perdida | llamada de voz perdida | videollamada perdida
ce message a été supprimé | vous avez supprimé ce message | en attente de ce message
appel vocal manqué | appel vidéo manqué
mensagem apagada | esta mensagem foi apagada | essa mensagem foi apagada | você apagou esta mensagem
aguardando mensagem | chamada de voz perdida | chamada de vídeo perdida | ligação de voz perdida
questo messaggio è stato eliminato | hai eliminato questo messaggio | chiamata vocale persa | videochiamata persa
dit bericht is verwijderd | u hebt dit bericht verwijderd | je hebt dit bericht verwijderd
gemiste spraakoproep | gemiste video-oproep
det här meddelandet har raderats | denne besked blev slettet | denne meldingen ble slettet | tämä viesti poistettiin
ta wiadomość została usunięta | usunięto tę wiadomość
tato zpráva byla odstraněna | tato zpráva byla smazána | táto správa bola odstránená | ova je poruka izbrisana
ezt az üzenetet törölték | acest mesaj a fost șters | aquest missatge s'ha suprimit | tin nhắn này đã bị xóa
αυτό το μήνυμα διαγράφηκε | mesej ini telah dipadam
bu mesaj silindi | bu mesajı sildiniz | cevapsız sesli arama | cevapsız görüntülü arama
pesan ini dihapus | pesan ini telah dihapus | anda menghapus pesan ini | panggilan suara tak terjawab
данное сообщение удалено | вы удалили данное сообщение | пропущенный аудиозвонок | пропущенный видеозвонок
це повідомлення видалено
تم حذف هذه الرسالة | لقد حذفت هذه الرسالة | مكالمة صوتية فائتة | مكالمة فيديو فائتة
הודעה זו נמחקה | מחקת את ההודעה הזו
यह मैसेज डिलीट कर दिया गया | यह संदेश हटा दिया गया था
ข้อความนี้ถูกลบแล้ว | คุณลบข้อความนี้แล้ว
这条消息已被删除 | 此訊息已刪除 | 此訊息已被刪除
このメッセージは削除されました
삭제된 메시지입니다
"""
_LOCATIONS, _NOTICES = (
    frozenset(phrase.strip().casefold() for phrase in re.split(r"[|\n]", phrases) if phrase.strip())
    for phrases in (_LIVE_LOCATION, _DELETED_OR_MISSED)
)
_ENCRYPTION = re.compile(
    r"Messages (?:and calls are end-to-end encrypted\b|to this \w+ (?:and calls )?are now secured)"
)

# The words of iOS's notices. They count only in a line that is marked too, so they can be looser.
_ENCRYPTED = r"end-to-end|ende-zu-ende|extremo a extremo|bout en bout|ponta a ponta"
_MARKED_NOTICE = re.compile(
    rf"{_ENCRYPTED}|\b(?:omitted|weggelassen|omitid[ao]|absente?|omise?|ocultad[ao]|omess[ao]|weggelaten)$"
    r"|^(?:missed |silenced )?(?:group )?(?:voice|video) call\b|^(?:sprach|video)anruf"
    r"|^(?:video)?(?:llamada|chiamata)\b"
    r"|^appel (?:vocal|vidéo)|^(?:chamada|ligação) de (?:voz|vídeo)|^(?:spraak|video-)oproep"
    r"|^this message was deleted|^you (?:un)?blocked this|^you(?: were| are|'re|’re) (?:added|removed|now an admin)"
    r"|^you (?:left|started a (?:video )?call|received a view once .*)$|\bpinned a message$"
    r"|\b(?:created|changed|deleted) (?:this |the )?(?:group|subject|settings)|\bjoined using\b"
    r"|security code|disappearing messages|business account|changed (?:their|your) phone number"
    r"|sicherheitsnummer|selbstlöschende nachrichten|código de seguridad|mensajes temporales|code de sécurité"
    r"|messages éphémères|código de segurança|mensagens temporárias|codice di sicurezza|messaggi effimeri"
    r"|beveiligingscode|berichten met vervaldatum",
    re.IGNORECASE,
)
_MEMBERSHIP = re.compile(r"(?:You|[A-Z+~]\S+(?: [A-Z\d(]\S*)*) (?:left|(?:added|removed) (?:you|[A-Z+~][^.?!]*))")


def is_location(line: str) -> bool:
    return _phrase(line) in _LOCATIONS


def is_notice(line: str) -> bool:
    return _phrase(line) in _NOTICES or _ENCRYPTION.match(line) is not None


def is_in_known_language(opening_notice: str) -> bool:
    return _MARKED_NOTICE.search(without_marks(opening_notice)[:500]) is not None


def is_marked_notice(body: str, speaker: str, *, known_language: bool) -> bool:
    """Of a body that opens with the mark. iOS opens its notices so, but so do some keyboards and pasted text."""
    plain = without_marks(body).replace("\xa0", " ").strip().rstrip(".")
    if "\n" in plain or len(plain) > 500:
        return False
    if is_notice(plain) or _MARKED_NOTICE.search(plain) or _MEMBERSHIP.fullmatch(plain):
        return True
    if re.search("[?!？！؟]", plain):
        return False
    # In any language, a notice marks each of its parts, and names the person whom it is filed under.
    has_parts = MARK in body.strip(MARK) or "\u2068" in body
    return has_parts or re.search(rf"(?<!\w){re.escape(speaker)}(?!\w)", plain) is not None or not known_language


def is_notice_with_a_colon(name: str, speakers: Mapping[str, int]) -> bool:
    """Of what stands where a speaker would. `speakers` counts lines: a notice is said once, and names one of them."""
    if speakers[name] > 1 or sum(word.islower() for word in name.split()) < SENTENCE_WORDS:
        return False
    return any(other != name and f" {other} " in f" {name} " for other in speakers)


def _phrase(line: str) -> str:
    return line.casefold().strip().rstrip(".。")

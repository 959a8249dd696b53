"""WhatsApp, Slack and Telegram."""

from datetime import UTC, datetime

import pytest

from erstwhile import InvalidInput
from tests.formats.samples import WHATSAPP, zipped


def said(messages):
    return [(message.speaker, message.text) for message in messages]


@pytest.mark.parametrize(
    "header",
    [
        "4/13/25, 9:05 PM - ",
        "4/13/25, 9:05\u202fPM - ",
        "13/04/2025, 21:05 - ",
        "[13.04.25, 21:05:00] ",
        "\u200e[4/13/25, 9:05:00\u202fPM] ",
        "2025-04-13, 9:05 p.m. - ",
        "13/4/2025 9:05 p.\u00a0m. - ",
        "13.4.2025 klo 21.05 - ",
        "13-04-2025 21:05 - ",
        "13/04/2025 à 21:05 - ",
        "13.04.25, 9:05 abends - ",
        "[2025/4/13 下午9:05:00] ",
        "2025. 4. 13. 오후 9:05 - ",
        "13/4/2568 21:05 - ",
        "\u200f١٣\u200f/٤\u200f/٢٠٢٥، ٩:٠٥ م - ",
        "[21:05, 13/04/2025] ",
        "13/04/2025, 21:05:00: ",
        "13. 4. 2025. 21:05:00 ",
        "Apr 13, 2025, 9:05 PM - ",
    ],
)
def test_whatsapp_headers_of_every_locale_give_the_same_time(load, header):
    (message,) = load(f"{header}Runa: Hello 👩\u200d🔬\n")
    assert (message.speaker, message.text) == ("Runa", "Hello 👩\u200d🔬")
    assert message.at == datetime(2025, 4, 13, 21, 5, tzinfo=UTC)


def test_twelve_am_is_midnight(load):
    messages = load("4/13/25, 12:05 AM - Runa: Late\n4/13/25, 12:05 PM - Runa: Lunch\n")
    assert [message.at.hour for message in messages] == [0, 12]


def test_whatsapp_lines_without_a_header_continue_the_message(load):
    body = "Plan:\n\n14/04/2025 is the day\n[13.04.25, 21:05:00] Teo: pasted"
    assert said(load(f"13/04/2025, 21:05 - Runa: {body}\n")) == [("Runa", body)]


def test_android_notices_and_placeholders_are_skipped(load):
    lines = [
        'Teo changed the subject to "Plans: spring"',
        "Teo added Runa",
        "Teo: <Media omitted>",
        "Teo: <Medien ausgeschlossen>",
        "Teo: <Без медиафайлов>",
        "Teo: This message was deleted",
        "Teo: ",
        "Teo: IMG-20250413-WA0001.jpg (file attached)\nMy kiln",
        "+32 470 12 34 56: I added salt: too much <This message was edited>",
        "~\u202fOona: <3",
    ]
    assert said(load("".join(f"13/04/2025, 21:05 - {line}\n" for line in lines))) == [
        ("Teo", "My kiln"),
        ("+32 470 12 34 56", "I added salt: too much"),
        ("Oona", "<3"),
    ]


def test_ios_notices_and_placeholders_are_skipped(load):
    lines = [
        "Potters: \u200eMessages and calls are end-to-end encrypted.",
        "Teo: \u200eBild weggelassen",
        "Teo: \u200e<attached: 00000001-PHOTO.jpg>",
        "Teo: Plan.pdf • \u200e2 pages \u200edocument omitted",
        "Teo: My kiln \u200eimage omitted",
        "Teo: \u200ePOLL:\nWhen?\n\u200eOPTION: Friday (1 vote)",
    ]
    messages = load("".join(f"\u200e[13/04/2025, 21:05:00] {line}\r\n" for line in lines))
    assert [message.text for message in messages] == ["My kiln", "POLL:\nWhen?\nOPTION: Friday (1 vote)"]


def test_one_date_above_twelve_settles_the_whole_file(load):
    first, _ = load("3/4/25, 9:00 - Runa: One\n3/14/25, 9:00 - Runa: Two\n")
    assert first.at.month == 3
    assert "day_first" not in load.report.assumed


def test_the_reading_that_keeps_dates_in_order_wins(load):
    dates = ["1/11/25", "1/12/25", "2/1/25", "3/1/25"]
    messages = load("".join(f"{date}, 9:00 - Runa: Hello\n" for date in dates))
    assert [message.at.month for message in messages] == [1, 1, 2, 3]


def test_an_ambiguous_date_is_reported_with_the_option_that_settles_it(load, memory, save, stored):
    content = "03/04/2025, 21:05 - Runa: Hello\n"
    assert load(content)[0].at.month == 4
    assert "--month-first" in load.report.assumed["day_first"]
    other = memory.user("other")
    assert "day_first" not in other.import_file(save(content), day_first=False).assumed
    assert stored(other)[0].at.month == 3


def test_an_order_that_the_dates_contradict_is_refused(load):
    with pytest.raises(InvalidInput, match="--month-first does not fit"):
        load(WHATSAPP, day_first=False)


def test_a_zone_applies_to_times_without_one(load):
    assert load(WHATSAPP, timezone="Asia/Tokyo")[0].at.isoformat() == "2025-04-13T21:05:00+09:00"
    assert "timezone" not in load.report.assumed


def test_people_are_users_and_me_is_the_user(load):
    messages = load(WHATSAPP, me="runa")
    assert [(message.role, message.speaker) for message in messages] == [("user", None), *[("user", "Teo")] * 2]
    assert messages[0].metadata["speaker"] == "Runa"


def test_a_misspelt_me_stores_nothing(load, stored):
    with pytest.raises(InvalidInput, match="Runa, Teo"):
        load(WHATSAPP, me="Rune")
    assert stored() == []


def test_a_zip_attached_to_a_whatsapp_chat_is_not_imported(load):
    attached = zipped({"_chat.txt": "13/04/2020, 21:05 - Oona: An old chat\n"})
    assert len(load(zipped({"_chat.txt": WHATSAPP, "00000004-old.zip": attached}))) == 3


def slack(ts, text, **more):
    return {"type": "message", "ts": f"17500000{ts}.000100", "text": text, **more}


SLACK = {
    "users.json": [{"id": "U1", "name": "runa", "real_name": "Runa Berg"}],
    "channels.json": [{"id": "C1", "name": "pots"}, {"id": "C2", "name": "empty"}],
    "pots/2025-06-16.json": [slack(40, "A reply", bot_id="B1", username="Kilnbot", thread_ts="1750000020.000100")],
    "pots/2025-06-15.json": [
        slack(10, "<@U1> has joined", user="U1", subtype="channel_join"),
        slack(20, "<@U1> see <#C2> and <https://example.com|this> &amp;lt; &lt;b&gt;", user="U1"),
        slack(30, "", user="U9", user_profile={"real_name": "Teo"}, blocks=[{"elements": [{"text": "In a block"}]}]),
    ],
}


@pytest.mark.parametrize("packed", [True, False])
def test_slack_resolves_names_and_markup_in_order_of_days(user, save, stored, packed):
    paths = [save(content, f"workspace/{name}") for name, content in SLACK.items()]
    report = user.import_file(save(zipped(SLACK)) if packed else paths[0].parent)
    assert said(stored()) == [
        ("Runa Berg", "@Runa Berg see #empty and this (https://example.com) &lt; <b>"),
        ("Teo", "In a block"),
        ("Kilnbot", "A reply"),
    ]
    assert (report.conversations, stored()[2].metadata["thread"]) == (1, "1750000020.000100")


def telegram(number, text, **more):
    return {"id": number, "type": "message", "date": "2025-04-13T21:05:00", "from": "Runa", "text": text, **more}


def test_telegram_reads_a_whole_account(load):
    mixed = telegram(1, ["See ", {"type": "link", "text": "example.com"}, "!"], date_unixtime="1750000000")
    others = [telegram(2, ""), {"id": 3, "type": "service"}, telegram(4, "I live in Oslo.", forwarded_from="Teo")]
    left = [telegram(1, "Bye", **{"from": None, "from_id": 55})]
    first, forwarded, last = load(
        {
            "chats": {"list": [{"id": 1, "messages": [mixed, *others]}]},
            "left_chats": {"list": [{"id": 2, "messages": left}]},
        }
    )
    assert (first.text, first.at.timestamp()) == ("See example.com!", 1_750_000_000)
    assert forwarded.metadata["facts"] is False
    assert (last.conversation, last.speaker, last.at.hour) == ("telegram-2", "55", 21)


def test_telegrams_html_export_says_how_to_get_json(load):
    with pytest.raises(InvalidInput, match="Machine-readable JSON"):
        load(zipped({"ChatExport/messages.html": "<!DOCTYPE html>\n<html></html>"}))


@pytest.mark.parametrize("comment", ["file_comment", "file_share"])
def test_a_comment_on_a_slack_file_is_its_authors_words(load, comment):
    words = {"user": "U2", "comment": "Too hot &amp; too fast"}
    more = {"comment": words} if comment == "file_comment" else {"file": {"initial_comment": words}, "upload": True}
    bare = slack(20, "<@U2> uploaded a file: <https://example.com/f|log>", subtype="file_share", file={}, user="U2")
    messages = load([slack(10, "<@U2> commented on a file: Too hot", subtype=comment, **more), bare])
    assert said(messages) == [("U2", "Too hot & too fast")]


@pytest.mark.parametrize(
    ("date", "year"), [("13/4/68", 2025), ("13/4/71", 2028), ("13/4/2568 BE", 2025), ("29/2/67", 2024)]
)
def test_a_thai_phones_year_is_converted(load, date, year):
    assert load(f"[{date}, 21:05:00] Runa: Hello\n")[0].at.year == year


@pytest.mark.parametrize(
    "placeholder",
    [
        "live location shared",
        "Position\xa0en direct partagée",
        "Live-Standort wird geteilt.",
        "ubicación en tiempo real compartida",
        "Localização em tempo real compartilhada",
        "location: https://maps.google.com/?q=51.05,-3.72",
        "位置: https://maps.google.com/?q=35.6,139.7",
        "Verpasster Sprachanruf",
        "Bu mesaj silindi",
    ],
)
def test_a_placeholder_is_not_speech_but_words_about_one_are(load, placeholder):
    lines = [placeholder, f"{placeholder} again?", "live location shared\nBy the gate"]
    messages = load("".join(f"13/04/2025, 21:05 - Teo: {line}\n" for line in lines))
    assert [message.text for message in messages] == [f"{placeholder} again?", "By the gate"]


def ios(*lines):
    return "".join(f"[13/04/2025, 21:05:00] {line}\n".replace("^", "\u200e") for line in lines)


def test_typed_text_may_open_with_the_mark_of_a_notice(load):
    typed = ["ok", "I left my keys at home", "You added salt", "Teo here, who is this?", "Line one\nline two"]
    notices = [
        *("Missed voice call, ^Tap to call back", "Video call. ^No answer", "This message was deleted."),
        *("You added Oona Berg", "Oona left", "Teo hat die Gruppe verlassen", "Bild weggelassen"),
        "Your security code with Oona changed.",
    ]
    opening = "Teo: ^Messages and calls are end-to-end encrypted. No one else can read them."
    assert said(load(ios(opening, *(f"Teo: ^{line}" for line in typed + notices)))) == [("Teo", one) for one in typed]
    assert load.report.skipped == {"system notice": len(notices) + 1}


def test_notices_in_an_unknown_language_are_still_left_out(load):
    opening = "Potters: ^Viestit ja puhelut ovat täysin salattuja, eikä kukaan muu voi lukea niitä."
    lines = ["Potters: ^Ryhmän kuva vaihtui!", "Teo: ^Vastaamaton puhelu", "Teo: ^Missä olet?", "Runa: Täällä"]
    assert [message.text for message in load(ios(opening, *lines))] == ["Missä olet?", "Täällä"]


def android(*lines):
    return "".join(f"13/04/2025, 21:05 - {line}\n" for line in lines)


@pytest.mark.parametrize("is_known", [True, False])
def test_androids_placeholders_go_by_their_shape_in_an_unknown_language_and_the_report_says_so(load, is_known):
    opening = (
        "Messages and calls are end-to-end encrypted." if is_known else "Viestit ja puhelut ovat täysin salattuja."
    )
    messages = load(android(opening, "Teo: <Kuva jätetty pois>", "Teo: <3", "Runa: Hei"))
    assert [message.text for message in messages] == ["<Kuva jätetty pois>", "<3", "Hei"][not is_known :]
    assert any("language" in note for note in load.report.notes) != is_known


def test_a_notice_with_a_colon_makes_no_speaker_but_a_long_name_stays_one(load):
    names = ["Teo", "Teo from the old kiln", "Teo from the old kiln", "the man who sells clay"]
    lines = [*(f"{name}: Hello" for name in names), "Teo ha cambiato il nome del gruppo in Vasi: primavera"]
    assert [message.speaker for message in load(android(*lines))] == names

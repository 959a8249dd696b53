"""What a search must find, and what it must put first."""

import pytest

from erstwhile import UNKNOWN
from tests.search.chats import day, long_text, small_talk

UNSPACED = {
    "陶艺": "我周末在杭州学陶艺",
    "札幌": "妹は札幌で働いています",
    "부산": "부산에서 자랐어요",
    "แมว": "ฉันเลี้ยงแมวสองตัว",
}


def first(user, query, **options):
    return user.search(query, **options)[0].message.text


def test_scripts_without_spaces_are_found_by_a_short_word(user):
    user.add_many({"content": text} for text in UNSPACED.values())
    assert {query: first(user, query) for query in UNSPACED} == UNSPACED


def test_text_with_a_nul_is_found_and_filtered(user):
    text = "invoice\x00total 90"
    user.add_many([{"content": text, "metadata": {"note": text}}, {"content": "total nonsense"}])
    assert [hit.message.text for hit in user.search("total", metadata={"note": text})] == [text]


def test_the_text_part_is_indexed_and_the_image_is_not(by_words):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo"}}
    call = {"id": "c1", "type": "function", "function": {"name": "identify", "arguments": '{"animal": "mustelid"}'}}
    photo = by_words.add([{"type": "text", "text": "This is my ferret Biscotti"}, image])
    called = by_words.add(None, role="assistant", tool_calls=[call])
    assert [hit.message for hit in by_words.search("ferret")] == [photo]
    assert [hit.message for hit in by_words.search("mustelid")] == [called]
    assert by_words.search("iVBORw0KGgo") == by_words.search("base64") == []


@pytest.mark.parametrize(
    "query", ['"ferret', "ferret*", "NOT ferret)", "(ferret) AND [", "ferret\x00\ud800", "%ferret_"]
)
def test_a_query_is_plain_text(user, query):
    user.add_many([*small_talk(), {"content": "This is my ferret."}])
    assert first(user, query) == "This is my ferret."


@pytest.mark.parametrize("query", ["", " \n", "?!"])
def test_a_query_without_words_finds_nothing_by_words(by_words, query):
    by_words.add("Hello there")
    assert by_words.search(query) == []


def test_a_message_of_stop_words_alone_can_be_found(by_words):
    by_words.add_many([{"content": "To be or not to be"}, {"content": "Hamlet is long"}])
    assert first(by_words, "to be or not to be") == "To be or not to be"


@pytest.mark.parametrize("others", [0, 2, 48])
@pytest.mark.parametrize("role", ["user", "assistant", "tool"])
@pytest.mark.parametrize("text", ["Is it order ZX-90417?", long_text("It was order ZX-90417.")], ids=["short", "long"])
def test_the_only_message_with_a_rare_word_comes_first(user, others, role, text):
    talk = [{**message, "conversation": "c"} for message in small_talk()[:others]]
    wanted = {"content": text, "role": role, "conversation": "c", "tool_call_id": "1" if role == "tool" else None}
    user.add_many([*talk[:1], wanted, *talk[1:]])
    assert first(user, "ZX-90417") == first(user, "What happened with order ZX-90417?") == text


def test_a_paraphrase_is_found_by_meaning(by_meaning):
    by_meaning.add_many([*small_talk(), {"content": "My spaniel Rex loves the beach."}])
    assert "Rex" in first(by_meaning, "Do I have a dog?")


def test_a_paraphrase_is_found_deep_in_a_long_message(by_meaning):
    text = long_text("My grandmother left me her violin. It is a lovely old instrument, and I play it every evening.")
    by_meaning.add_many([*small_talk(), {"content": text}])
    assert first(by_meaning, "Which heirloom do I make music on?") == text


def test_the_answer_to_a_matching_question_is_found(user):
    user.add_many(small_talk())
    user.add("Which instrument did you learn at school?", speaker="Ada", conversation="c")
    answer = user.add("I picked the oboe, sadly.", speaker="Ben", conversation="c")
    assert user.search("Which instrument did Ben learn?")[0].message == answer


def test_a_named_speaker_comes_before_others_and_before_mentions_of_the_name(user):
    user.add_many(small_talk())
    user.add("Ben, I adopted a cat!", speaker="Ada Lovelace", conversation="c")
    user.add("Ada, I adopted a parrot!", speaker="Ben", conversation="c")
    assert "cat" in first(user, "What did Ada adopt?")
    assert "parrot" in first(user, "What did ben adopt?")


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("Which concert did I go to last spring?", "Bach"),
        ("Which concert did I go to two weeks ago?", "Elgar"),
        ("Which concert did I go to in October 2023?", "Ravel"),
    ],
)
def test_a_time_in_the_query_picks_among_like_messages(user, query, wanted):
    user.add_many(small_talk())
    for composer, at in (("Bach", day(2023, 4, 20)), ("Ravel", day(2023, 10, 3)), ("Elgar", day(2024, 2, 5))):
        user.add(f"I went to a {composer} concert.", conversation=composer, at=at)
    user.add("I went to a Liszt concert.", conversation="undated", at=UNKNOWN)
    assert wanted in first(user, query, now=day(2024, 2, 19))


def test_a_date_that_a_message_mentions_is_matched(user):
    user.add_many(small_talk())
    user.add("The plumber comes on 12 March.", at=day(2024, 2, 1))
    assert "plumber" in first(user, "What happens on March 12, 2024?", now=day(2024, 2, 19))


def test_a_request_for_today_is_not_after_what_was_said_today(by_meaning, clock):
    by_meaning.add("I'm vegetarian.", at=day(2023, 1, 5), conversation="old")
    by_meaning.add_many({**message, "at": clock.now} for message in small_talk())
    assert first(by_meaning, "What should I cook today?") == "I'm vegetarian."


def test_evidence_from_many_conversations_is_gathered(by_meaning):
    said = ["I saw Coldplay live last night!", "The jazz gig on Friday was superb.", "I went to a Mahler concert."]
    by_meaning.add_many(small_talk(rounds=4))
    by_meaning.add_many({"content": text, "conversation": text} for text in said)
    assert set(said) <= {hit.message.text for hit in by_meaning.search("Which concerts have I been to?", k=5)}


def test_a_request_brings_back_a_standing_constraint_that_shares_no_word(user):
    user.add("Sesame gives me hives, it's a real allergy.", at=day(2023, 1, 5))
    user.add_many(small_talk(rounds=4))
    assert any("Sesame" in hit.message.text for hit in user.search("suggest a dinner", k=3))


def test_the_assistant_is_preferred_when_asked_for(user):
    user.add("I need a tent for winter camping.", conversation="c")
    user.add("For winter camping, the Hilleberg tent is the safest.", role="assistant", conversation="c")
    user.add_many(small_talk())
    assert "Hilleberg" in first(user, "Which tent did you recommend?")
    assert "I need" in first(user, "What did I need for camping?")


def test_a_home_town_is_where_one_lives(by_meaning):
    by_meaning.add_many({"content": text} for text in ("I work at Klarna Bank", "I live in Turku", "I like jazz"))
    assert first(by_meaning, "my home town") == "I live in Turku"


def test_a_question_in_another_language_finds_what_it_is_about(user):
    told = ["Trabajo de enfermera en urgencias.", "Soy alérgica a los cacahuetes.", "Vivo en Sevilla con mi hermana."]
    user.add_many({"content": text, "conversation": text} for text in told)
    assert first(user, "¿Hay algo que no pueda comer?") == told[1]
    assert first(user, "¿Qué te conté de mi hermana?") == told[2]

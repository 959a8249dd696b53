import json
from datetime import UTC, datetime
from io import BytesIO
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner

from erstwhile import UNKNOWN, InvalidInput, Memory
from erstwhile._cli import main
from erstwhile._inputs import checks
from erstwhile._journal import keys
from erstwhile._ops import recency
from erstwhile._ops.statistics import gather
from erstwhile._runtime import runtime_of
from erstwhile.stores import InMemoryStore
from erstwhile.testing import SentenceExtractor


@pytest.fixture
def open_user(clock):
    """Each call is another process on the same store. It is 19 February in UTC, and the 20th in Tokyo."""
    clock.now, store = datetime(2024, 2, 19, 20, tzinfo=UTC), InMemoryStore()
    return lambda: Memory(store, embedder=None, extractor=SentenceExtractor(), clock=clock).user("mio")


@pytest.fixture
def mio(open_user):
    return open_user()


def today(user, **options):
    user.set_block("human", "Mio")
    return user.context("hello", **options).text.split("Today is ")[1][4:14]


def ids(hits):
    return sorted(hit.message.id for hit in hits)


def test_today_is_the_day_of_the_latest_message_s_zone(mio, clock):
    assert today(mio) == "2024-02-19"
    mio.add("In Tokyo", at="2024-02-10T09:00+09:00")
    mio.add("An older one, from Lima", at="2024-01-10T09:00-05:00")
    assert today(mio) == today(mio, now=clock()) == "2024-02-20"
    assert today(mio, now="2024-02-19T15:00-05:00") == "2024-02-19"
    mio.add("In London", at="2024-02-12T09:00+00:00")
    assert today(mio) == "2024-02-19"


def test_what_says_nothing_of_the_zone_leaves_it(mio):
    mio.add("In Tokyo", at="2024-02-10T09:00+09:00")
    mio.add("No time", at=UNKNOWN)
    mio.add("No zone", at="2024-02-11T09:00")
    mio.add("A server's reply", role="assistant", at="2024-02-12T09:00-08:00")
    mio.import_file(BytesIO(b"time,role,text\n2024-02-13T09:00:00Z,user,From a file\n"), name="chat.csv")
    said = mio.add("I arrived yesterday")
    assert (said.at.isoformat(), str(said.dates[0].start)) == ("2024-02-20T05:00:00+09:00", "2024-02-19 00:00:00+09:00")
    assert (today(mio), mio.message(said.id), len(mio.history())) == ("2024-02-20", said, 6)


def test_a_message_dated_in_the_future_does_not_fix_the_zone(mio, clock):
    mio.add("A typing error", at="2042-02-10T09:00-05:00")
    clock.advance(hours=1)
    mio.add("In Tokyo", at=clock().astimezone(ZoneInfo("Asia/Tokyo")))
    assert today(mio) == "2024-02-20"


def test_erasing_a_message_takes_its_zone_along(mio):
    mio.add("In Lima", at="2024-01-10T09:00-05:00")
    mio.forget_message(mio.add("In Tokyo", at="2024-02-10T09:00+09:00").id)
    assert mio.add("Home again").at.isoformat() == "2024-02-19T15:00:00-05:00"


def test_a_chosen_zone_wins_and_reaches_other_processes(mio, open_user):
    mio.add("In Lima", at="2024-01-10T09:00-05:00")
    assert open_user().configure(timezone="Asia/Tokyo").timezone == "Asia/Tokyo"
    assert mio.add("See you tomorrow").dates[0].start.isoformat() == "2024-02-21T00:00:00+09:00"
    times = [mio.add("Hello", at=at).at.isoformat() for at in ("2024-02-01T23:00", "2024-02-01T23:00Z")]
    assert times == ["2024-02-01T23:00:00+09:00", "2024-02-02T08:00:00+09:00"]
    mio.import_file(BytesIO(b"time,role,text\n2024-02-13 23:00,user,From a file\n"), name="chat.csv")
    assert mio.history(last=1)[0].at.isoformat() == "2024-02-13T23:00:00+09:00"
    assert mio.configure(timezone="auto").timezone is None


@pytest.mark.parametrize("name", ["Mars/Olympus", "", "+25:00", "../etc/passwd", "Europe", 2, "a\0"])
def test_what_is_no_zone_is_refused(mio, name):
    with pytest.raises(InvalidInput, match="zone"):
        mio.configure(timezone=name)


def test_a_named_zone_follows_the_clocks(mio, clock):
    mio.add("In Berlin", at=datetime(2024, 2, 1, 9, tzinfo=ZoneInfo("Europe/Berlin")))
    (april,) = mio.add("I'm going in April", at="2024-02-02T09:00+01:00").dates
    assert april.start.isoformat() == "2024-04-01T00:00:00+02:00"
    clock.now = datetime(2024, 6, 30, 22, 30, tzinfo=UTC)
    assert today(mio) == "2024-07-01"


def test_a_query_s_yesterday_is_the_user_s(mio):
    for day in (17, 18, 19):
        mio.add("I had noodles for lunch", at=f"2024-02-{day}T12:00+09:00", id=str(day), conversation=str(day))
    assert mio.search("What did I have for lunch yesterday?")[0].message.id == "19"
    assert mio.search("lunch 昨日")[0].message.id == "19"


def test_a_day_holds_the_messages_and_facts_that_show_it(mio, clock):
    clock.advance(days=100)
    mio.add("I like tea", at="2024-04-14T23:30-07:00", id="late")
    mio.add("I like tea too", at="2024-04-14T00:30+09:00", id="early")
    mio.add_many([{"content": "tea", "at": "2024-04-15T00:30+09:00"}] * 9)
    day = {"since": datetime(2024, 4, 14), "until": datetime(2024, 4, 15)}  # noqa: DTZ001
    assert ids(mio.search("tea", 2, **day)) == ["early", "late"]
    assert {source for fact in mio.timeline(**day) for source in fact.sources} == {"early", "late"}
    assert ids(mio.search("tea", since=datetime(2024, 4, 15, tzinfo=UTC))) == ["late"]
    counted = gather([runtime_of(mio)], checks.period(None, None))
    assert [(one.day, one.messages) for one in counted.volume] == [("2024-04-14", 2), ("2024-04-15", 9)]
    assert gather([runtime_of(mio)], checks.period(**day)).messages == 2


def spans(user):
    return [(str(one.first_at.date()), str(one.last_at.date()), one.undated) for one in user.conversations()]


def out_of_order(user):
    times = ["2024-02-05T09:00+09:00", "2024-01-01T09:00+09:00", "2024-02-10T09:00+09:00", "2024-02-06T09:00+09:00"]
    return user.add_many([{"content": "Hello", "at": at} for at in (*times, UNKNOWN)])


def test_a_conversation_spans_its_earliest_and_latest_times(mio):
    said = out_of_order(mio)
    assert spans(mio) == [("2024-01-01", "2024-02-10", 1)]
    for period, messages in ((checks.period(None, None), 5), (checks.period("2024-01-01", "2024-01-02"), 1)):
        counted = gather([runtime_of(mio)], period)
        assert (counted.messages, counted.undated) == (messages, 1)
    for place in (1, 2, 4):
        mio.forget_message(said[place].id)
    assert spans(mio) == [("2024-02-05", "2024-02-06", 0)]


def test_the_worker_mends_the_outlines_of_format_1_and_finds_the_zone(clock):
    store = InMemoryStore()
    with Memory(store, embedder=None, extractor=SentenceExtractor(), clock=clock) as memory:
        out_of_order(mio := memory.user("mio"))
        rows = runtime_of(mio).partition.access.rows
        ((key, raw),) = rows.under(keys.CONVERSATIONS)
        old = {name: value for name, value in json.loads(raw).items() if name not in ("exact", "undated")}
        old |= {"v": 1, "first_at": "2024-02-05T09:00:00+09:00", "last_at": None}
        head = {name: value for name, value in json.loads(rows.head().raw).items() if name != "zone"}
        rows.send({key: json.dumps(old).encode(), "head": json.dumps(head).encode()}, expect=rows.head().raw)
        assert spans(mio) == [("2024-02-05", "2024-02-05", 0)]
        memory.process_pending()
        assert spans(mio) == [("2024-01-01", "2024-02-10", 1)]
        assert mio.add("Hello").at.isoformat().endswith("+09:00")


def test_one_person_s_conversations_are_listed_by_time(mio):
    for name, at in (("b", "2024-02-02"), ("undated", UNKNOWN), ("c", "2024-02-03"), ("a", "2024-02-01")):
        mio.add("Hello", conversation=name, at=at)
    mio.add("Hello", conversation="b2", at="2024-02-02")
    listed = list(recency.of_user(runtime_of(mio), None))
    assert [outline.id for *_, outline in listed] == ["c", "b2", "b", "a", "undated"]
    assert list(recency.of_user(runtime_of(mio), str(listed[1][0]))) == listed[2:]


def test_the_command_shows_and_changes_settings():
    def run(*options):
        return CliRunner().invoke(main, ["settings", "--embedder", "none", *options]).output

    assert "Time zone: auto, now +00:00" in run()
    run("--timezone", "Asia/Tokyo", "--no-recall")
    assert json.loads(run("--json")) == {"facts": True, "recall": False, "timezone": "Asia/Tokyo"}
    assert "not a time zone" in run("--timezone", "Tokio")


@pytest.mark.parametrize("at", ["2024-01-05T09:00Z", "2024-02-19T20:00Z"], ids=["earlier", "as it is stored"])
def test_a_restored_user_keeps_the_zone_that_their_messages_told(mio, clock, at):
    mio.add("In Berlin", at=datetime.fromisoformat(at).astimezone(ZoneInfo("Europe/Berlin")))
    mio.export(file := BytesIO())
    restored = Memory(InMemoryStore(), embedder=None, extractor=SentenceExtractor(), clock=clock).user("mio")
    restored.import_file(BytesIO(file.getvalue()))
    assert today(restored, now="2024-07-01T22:30Z") == "2024-07-02"

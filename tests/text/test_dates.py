import random
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile._text.dates import find_dates, find_duration
from erstwhile._text.dates.grammar import OPENERS
from erstwhile._text.dates.vocabulary import FUNCTION_WORDS, UNITS, words

WEDNESDAY = datetime(2024, 3, 13, 15, 30, tzinfo=UTC)
STOCKHOLM = ZoneInfo("Europe/Stockholm")

# The sentence with its date in brackets, then the first day, the last day and the precision.
RESOLVED = """
I adopted a tortoise [yesterday] | 2024-03-12 2024-03-12 day
[Last night]'s game was close | 2024-03-12 2024-03-12 day
It came [the day before yesterday] | 2024-03-11 2024-03-11 day
I ran [this morning] | 2024-03-13 2024-03-13 day
We met on [Friday] | 2024-03-08 2024-03-08 day
We'll meet on [Friday] | 2024-03-15 2024-03-15 day
got the keys, moving into the flat on [Friday] | 2024-03-15 2024-03-15 day
We drove north, leaving the house on [Friday] | 2024-03-08 2024-03-08 day
On [Sunday] I painted the fence | 2024-03-10 2024-03-10 day
I booked a table for [Saturday] | 2024-03-16 2024-03-16 day
I'm making a Roasted Pepper soup on [Sunday] | 2024-03-17 2024-03-17 day
See you [next Friday] | 2024-03-22 2024-03-22 day
What did I do [last Wednesday]? | 2024-03-06 2024-03-06 day
It was [two Fridays ago] | 2024-03-01 2024-03-01 day
Come [a week from Friday] | 2024-03-22 2024-03-22 day
Say [Tuesday of next week] | 2024-03-19 2024-03-19 day
I painted over [the weekend] | 2024-03-09 2024-03-10 day
I'm painting [this weekend] | 2024-03-16 2024-03-17 day
I was ill [last week] | 2024-03-04 2024-03-10 week
Maybe [the week after next] | 2024-03-25 2024-03-31 week
I began [two weeks ago] | 2024-02-28 2024-03-03 week
I began [a couple of days ago] | 2024-03-11 2024-03-11 day
I began [2 years, 3 months and 5 days ago] | 2021-12-08 2021-12-08 day
I move [in two years and three months] | 2026-06-13 2026-06-30 month
It is [a week and two days from now] | 2024-03-22 2024-03-22 day
I start [in two weeks], three days a week | 2024-03-27 2024-03-31 week
We meet on [5 April (Friday)] | 2024-04-05 2024-04-05 day
I went on [March 5th, Friday] | 2024-03-05 2024-03-05 day
Come [Friday evening, March 29] | 2024-03-29 2024-03-29 day
Come [Friday night (the 29th)] | 2024-03-29 2024-03-29 day
Due [Fri. Mar. 29] | 2024-03-29 2024-03-29 day
Due [Tuesday - April 2] | 2024-04-02 2024-04-02 day
I am away [Monday - April 2] | 2024-03-18 2024-04-02 day
I began [a year and a half ago] | 2022-09-13 2022-12-31 year
Posted [3d ago] | 2024-03-10 2024-03-10 day
I'm moving to Berlin [in two months] | 2024-05-13 2024-05-31 month
It is due [in 3 business days] | 2024-03-18 2024-03-18 day
I have coughed for [the past three weeks] | 2024-02-21 2024-03-13 week
I'm away for [the next two days] | 2024-03-14 2024-03-15 day
I got it [less than a week ago] | 2024-03-06 2024-03-13 week
How many concerts have I been to [this year]? | 2024-01-01 2024-12-31 year
I quit [earlier this year] | 2024-01-01 2024-03-13 year
I quit at [the end of last year] | 2023-09-01 2023-12-31 year
I'm free for [the rest of the month] | 2024-03-13 2024-03-31 month
Sales for [last quarter] | 2023-10-01 2023-12-31 season
Sales in [Q3 2023] | 2023-07-01 2023-09-30 season
I moved [last spring] | 2023-03-01 2023-05-31 season
It snowed [last winter] | 2023-12-01 2024-02-29 season
I'll visit in [the autumn] | 2024-09-01 2024-11-30 season
It was [the summer of 2019] | 2019-06-01 2019-08-31 season
I have lived here [since 2019] | 2019-01-01 2024-03-13 year
I have been vegan [since October] | 2023-10-01 2024-03-13 month
I was born in [1990] | 1990-01-01 1990-12-31 year
I love music from [the '90s] | 1990-01-01 1999-12-31 year
I went there in [May] | 2023-05-01 2023-05-31 month
I'm going there in [May] | 2024-05-01 2024-05-31 month
concerts in [November] | 2023-11-01 2023-11-30 month
It opens in [mid-June] | 2024-06-10 2024-06-20 month
It is [the first week of July 2024] | 2024-07-01 2024-07-07 week
Take [the second Tuesday of next month] | 2024-04-09 2024-04-09 day
What happened [the week before August 3, 2023]? | 2023-07-27 2023-08-02 week
The rent is due on [the 1st]. | 2024-04-01 2024-04-01 day
She was born on [the twenty-first of June 1987] | 1987-06-21 1987-06-21 day
It ended on [Sept. 5] | 2023-09-05 2023-09-05 day
The party is on [February 29] | 2028-02-29 2028-02-29 day
It is [Friday, March 8] | 2024-03-08 2024-03-08 day
It ran [March 3-5, 2020] | 2020-03-03 2020-03-05 day
I was there [from December 28 to January 4, 2021] | 2020-12-28 2021-01-04 day
I was ill [from November to February] | 2023-11-01 2024-02-29 month
I'm away [between 3 and 9 May] | 2024-05-03 2024-05-09 day
Acme, [2019–2021] | 2019-01-01 2021-12-31 year
Dated [2023-11-05] | 2023-11-05 2023-11-05 day
Dated [5/3/24] | 2024-05-03 2024-05-03 day
Dated [25/12/2023] | 2023-12-25 2023-12-25 day
Dated [05.03.2023] | 2023-03-05 2023-03-05 day
Dated [22-Jan-2019] | 2019-01-22 2019-01-22 day
It is due by [4/22] | 2024-04-22 2024-04-22 day
I got it [last Christmas] | 2023-12-25 2023-12-25 day
We're going home for [Thanksgiving] | 2024-11-28 2024-11-28 day
We met on [New Year’s Eve] | 2023-12-31 2023-12-31 day
It was [Easter 2019] | 2019-04-21 2019-04-21 day
It was [Good Friday 2008] | 2008-03-21 2008-03-21 day
We sailed [two summers ago] | 2022-06-01 2022-08-31 season
I joined [1 year 2 months ago] | 2023-01-13 2023-01-31 month
I worked there [2015-19] | 2015-01-01 2019-12-31 year
It is set for [5/12]. | 2024-05-12 2024-05-12 day
Sent [Wed Oct 26 15:50:06 2016] | 2016-10-26 2016-10-26 day
Sent [03 Nov 19] | 2019-11-03 2019-11-03 day
I'm off [the week of May 8] | 2024-05-06 2024-05-12 week
I'm back [May twenty-first] | 2024-05-21 2024-05-21 day
Sales for [H2 2020] | 2020-07-01 2020-12-31 season
İİİ 你好 😀 [yesterday] | 2024-03-12 2024-03-12 day
"""

NO_DATE = """
We sat in the sun
may I ask something
You may 2 ways do this
I may march on
Wait a second
April and June said hi
A letter from Jan
Upgrade to version 1.2.2020 or 2024.1.2
It costs $2019, or €1999
Order 2000 pieces
It converges in 2048 steps
The server is at 192.168.1.20, listening in 8080
Add 1/2 cup and rate it 7/10
Call (415) 555-2019
Run `log --since 2020-01-01` first
See https://example.com/2019/03/05/today
Open report_2020-01-01.csv
Meet me on the 3rd floor
I'm in my 30s
The fall of Rome
It is hot in summer
We hung the Christmas lights
I swim every Monday and Friday
I usually swim on Monday
I swim on Saturday mornings
I finished it in two weeks
The battery will last two days
It was my last year at school
Good morning, have a nice day
It is ready in 20 minutes
One day I will go
June 31 and 2023-02-30
El mayúscula 5
"""


def cases():
    for line in RESOLVED.strip().splitlines():
        sentence, expected = line.split(" | ")
        yield pytest.param(sentence, *expected.split(), id=sentence)


@pytest.mark.parametrize(("sentence", "first", "last", "precision"), list(cases()))
def test_resolves(sentence, first, last, precision):
    (span,) = find_dates(sentence.replace("[", "").replace("]", ""), WEDNESDAY)
    assert span.text == sentence[sentence.index("[") + 1 : sentence.index("]")]
    assert (span.start.date(), span.end.date()) == (date.fromisoformat(first), date.fromisoformat(last) + timedelta(1))
    assert span.precision == precision


@pytest.mark.parametrize("text", [*NO_DATE.strip().splitlines(), "```\nstart = 'yesterday'\nin 2019\n```", ""])
def test_finds_no_date(text):
    assert find_dates(text, WEDNESDAY) == ()


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("tomorrow at 3pm", "2024-03-14T15:00"),
        ("9:15 a.m. on Friday", "2024-03-15T09:15"),
        ("tonight at 8:30", "2024-03-13T20:30"),
        ("I'll call in 20 minutes", "2024-03-13T15:50"),
        ("half an hour ago", "2024-03-13T15:00"),
        ("2024-03-05T10:00:00+02:00", "2024-03-05T08:00"),
    ],
)
def test_keeps_the_time_of_day(text, start):
    (span,) = find_dates(text, WEDNESDAY)
    assert (span.start.isoformat()[:16], span.precision) == (start, "time")


def test_gives_several_dates_in_order_each_with_its_own_tense():
    spans = find_dates("I arrived on Monday, and I will leave on Monday. I was born in 1990.", WEDNESDAY)
    assert [span.start.date().isoformat() for span in spans] == ["2024-03-11", "2024-03-18", "1990-01-01"]


def test_yesterday_is_the_speakers_yesterday():
    tokyo = timezone(timedelta(hours=9))
    (span,) = find_dates("Yesterday I adopted a tortoise.", datetime(2022, 3, 1, 0, 30, tzinfo=tokyo))
    assert span.start.isoformat() == "2022-02-28T00:00:00+09:00"


def test_days_stay_whole_and_hours_stay_hours_when_the_clocks_change():
    said_at = datetime(2024, 3, 31, 4, tzinfo=STOCKHOLM)
    today, earlier = find_dates("Today, three hours ago", said_at)
    assert (today.start.isoformat(), today.end.isoformat()) == (
        "2024-03-31T00:00:00+01:00",
        "2024-04-01T00:00:00+02:00",
    )
    assert said_at.timestamp() - earlier.start.timestamp() == 3 * 3600


def test_a_weekday_lends_its_time_to_the_date_beside_it():
    (span,) = find_dates("Come Friday at 3pm, March 29", WEDNESDAY)
    assert (span.start, span.precision) == (datetime(2024, 3, 29, 15, tzinfo=UTC), "time")


def test_a_weekday_in_another_sentence_or_clause_is_its_own_date():
    for text in ("I left on March 5. Friday was fun.", "Either Friday or March 29", "Friday, in two weeks"):
        assert len(find_dates(text, WEDNESDAY)) == 2


@pytest.mark.parametrize(
    ("sentence", "began"),
    [
        ("I've lived here for two years and three months", date(2021, 12, 13)),
        ("I've lived here for a year and a half", date(2022, 9, 13)),
        ("I've been vegan for just over two and a half years", date(2021, 9, 13)),
        ("I have been here for the last twenty-one years", date(2003, 3, 13)),
        ("Sober 1 year, 2 months now", date(2023, 1, 13)),
        ("I'm going away for a year and a half", None),
        ("I've been here for years", None),
    ],
)
def test_a_duration_tells_when_something_began(sentence, began):
    span = find_duration(sentence, WEDNESDAY)
    assert (span and span.start.date()) == began


def test_a_naive_time_is_utc():
    assert find_dates("tomorrow", WEDNESDAY.replace(tzinfo=None)) == find_dates("tomorrow", WEDNESDAY)


def test_without_a_time_only_dates_with_a_year_are_resolved():
    spans = find_dates("Yesterday, in March, from 2011 to now, on 3 May 2020 and since 2019.", None)
    assert [(span.text, span.start.year, span.end.year) for span in spans] == [
        ("3 May 2020", 2020, 2020),
        ("since 2019", 2019, 2020),
    ]


@pytest.mark.parametrize("unit", ["yesterday. ", "on 1/2/2020 ", "in 2019, "])
def test_a_huge_text_gives_few_spans(unit):
    assert len(find_dates(unit * 300_000, WEDNESDAY)) == 32


@pytest.mark.parametrize("unit", ["1", "1/", "1.", "the ", "`", "may ", "the end of ", "day after ", "in a day "])
def test_a_huge_repetition_is_no_date(unit):
    assert find_dates(unit * 300_000, WEDNESDAY) == ()


def assert_sound(text, said_at):
    at = 0
    for span in find_dates(text, said_at):
        at = text.index(span.text, at) + len(span.text)
        assert span.text == span.text.strip() != ""
        assert span.start.astimezone(UTC) < span.end.astimezone(UTC)
        assert span.start.tzinfo is span.end.tzinfo is (said_at.tzinfo if said_at else UTC)


@pytest.mark.parametrize("seed", range(4))
def test_any_jumble_of_date_words_gives_sound_spans(seed):
    rng = random.Random(seed)
    glue = sorted(words("the of to - , and in ago from after before last next this on 's at"))
    numbers = sorted(words("0 1 2 29 31 99 9999 1.5 0000 2019 '99 90s 1st 3pm 24:61 5/12 13/13 2020-02-29 9999-12-31"))
    stamps = ["0001-01-01T00:00+14:00", "9999-12-31T23:59Z", "2024-03-05T10:00+02:00", "\x00", "\ud800", "²", "\n"]
    pools = [sorted(OPENERS), sorted(UNITS), sorted(FUNCTION_WORDS), glue, glue, numbers, numbers + stamps]
    times = [
        *(None, WEDNESDAY, WEDNESDAY, datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=STOCKHOLM)),
        datetime.min.replace(tzinfo=timezone(timedelta(hours=14))),
        datetime.max.replace(tzinfo=timezone(timedelta(hours=-12))),
    ]
    for _ in range(5000):
        text = " ".join(rng.choice(rng.choice(pools)) for _ in range(rng.randint(1, 10)))
        assert_sound(text.title() if rng.random() < 0.2 else text, rng.choice(times))


@given(st.text(), st.text(), st.datetimes(timezones=st.just(STOCKHOLM)))
def test_any_text_at_any_time_gives_sound_spans(before, after, said_at):
    assert_sound(f"{before} last Friday {after}", said_at)


@given(
    st.dates(date(1900, 1, 1), date(2199, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%A, %B %d, %Y"]),
)
def test_a_written_date_reads_back(day, layout):
    (span,) = find_dates(f"It happened on {day.strftime(layout)}.", None)
    assert span.start.date() == day

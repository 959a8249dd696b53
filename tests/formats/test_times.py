"""Times as tables spell them."""

import pytest

from erstwhile import InvalidInput


def table(*times):
    return "time,message\n" + "".join(f'"{time}",Hello\n' for time in times)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2024-01-05 23:00 CET", "2024-01-05T23:00:00+01:00"),
        ("2024-01-05 23:00 (CET)", "2024-01-05T23:00:00+01:00"),
        ("2024-07-05 23:00 Europe/Berlin", "2024-07-05T23:00:00+02:00"),
        ("2024-01-05T23:00+01:00[Europe/Berlin]", "2024-01-05T23:00:00+01:00"),
        ("2024-01-05 23:00 NPT", "2024-01-05T23:00:00+05:45"),
        ("2568-03-14T21:05:00+07:00", "2025-03-14T21:05:00+07:00"),
        ("Sun Apr 13 21:05:00 PDT 2025", "2025-04-13T21:05:00-07:00"),
        ("13/04/2025 21:05 GMT+2", "2025-04-13T21:05:00+02:00"),
        ("Sun Apr 13 2025 21:05:00 GMT+0200 (Central European Summer Time)", "2025-04-13T21:05:00+02:00"),
        ("2025/4/3 9 p.m.", "2025-04-03T21:00:00+00:00"),
        ("1st of April 2025, 21 h 05", "2025-04-01T21:05:00+00:00"),
        ("13.04.25, 1:05 nachts", "2025-04-13T01:05:00+00:00"),
        ("13.04.25, 11:05 nachts", "2025-04-13T23:05:00+00:00"),
        ("2025/4/13 中午1:05", "2025-04-13T13:05:00+00:00"),
    ],
)
def test_a_time_is_read_as_it_was_meant(load, written, meant):
    assert load(table(written))[0].at.isoformat() == meant


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-05 23:00 XYZ",
        "2024-01-05 23:00 CST",
        "2024-01-05 23:00 CET+1",
        "2024-01-05 23:00 Europe/Atlantis",
        "April 2025",
        "April 13",
        "21:05",
        "03 04 2025",
        "2025/13/4",
    ],
)
def test_a_time_that_would_need_a_guess_is_refused(load, written):
    with pytest.raises(InvalidInput, match="can't be read"):
        load(table(written))


@pytest.mark.parametrize(("zone", "offset"), [("America/Chicago", "-06:00"), ("Asia/Shanghai", "+08:00")])
def test_the_named_zone_says_what_its_abbreviation_means(load, zone, offset):
    assert load(table("2024-01-05 23:00 CST"), timezone=zone)[0].at.isoformat().endswith(offset)


def test_a_date_against_the_files_order_is_reported_and_not_swapped(load):
    assert [message.at.day for message in load(table("13/04/2025", "14/04/2025", "04/15/2025"))] == [13, 14]
    assert load.report.skipped == {"unreadable time": 1}
    assert "both orders" in load.report.assumed["day_first"]

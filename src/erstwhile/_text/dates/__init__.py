"""Finds the dates that a text mentions, and resolves them against when it was said."""

from erstwhile._text.dates.durations import find_duration
from erstwhile._text.dates.scan import find_dates, stored_dates

__all__ = ["find_dates", "find_duration", "stored_dates"]

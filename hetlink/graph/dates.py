"""Dates as users store them: years, ISO text or Neo4j's dates."""

import calendar
import re
from datetime import date
from typing import NamedTuple

# A year, then optionally a month, a day and a time. A table's year column with gaps holds floats such as 2021.0.
ISO_DATE = re.compile(r"(\d{4})(?:\.0|-(\d\d?)(?:-(\d\d?)(?:[T ].*)?)?|(\d\d)(\d\d)(?:T.*)?)?")


class Period(NamedTuple):
    """The first and the last day that a date may mean, as ordinals. They differ for a year or a month."""

    first: int
    last: int


def period_of(value: object) -> Period | None:
    """None if the value is no date, or an ambiguous one such as 03/04/2021."""
    match = ISO_DATE.fullmatch(str(value).strip())
    if not match:
        return None
    year, month, day = match[1], match[2] or match[4], match[3] or match[5]
    try:
        first = date(int(year), int(month or 1), int(day or 1))
    except ValueError:
        return None
    last_month = int(month or 12)
    last = first if day else date(first.year, last_month, calendar.monthrange(first.year, last_month)[1])
    return Period(first.toordinal(), last.toordinal())

"""Dates and lengths of time, as people and programs write them."""

import functools
import re
import unicodedata

CLOCK = r"[0-9]{1,9}(?::[0-9]{1,4}){0,2}(?:\.[0-9]{1,9})?"
_CLOCK = re.compile(CLOCK)

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR, _PART, _NAME = r"(?P<y>\d{4})", r"\d\d?|\?\??", r"(?P<name>[a-z]{3})[a-z]{0,6}\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_DATE_FORMS = [
    re.compile(form + r"(?![\d?])", re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_YEAR} ?[-./年년] ?(?P<m>{_PART}) ?[-./月월] ?(?P<d>{_PART})[日일]?",
        rf"{_YEAR}(?P<m>[01]\d)(?P<d>[0-3]\d)",
        rf"(?P<d>{_PART})\. ?(?P<m>{_PART})\. ?{_YEAR}",
        rf"(?P<either>\d\d?)[-/](?P<other>\d\d?)[-/]{_YEAR}",
        rf"(?:[a-z]{{3,9}},? )?{_DAY}[-. ]+{_NAME}[-, ]+{_YEAR}",
        rf"(?:[a-z]{{3,9}},? )?{_NAME} {_DAY},? {_YEAR}",
        rf"{_NAME} {_YEAR}$",
        rf"{_YEAR}[-./年](?P<m>{_PART})月?$",
        rf"{_YEAR}年?$",
    )
]
_WEEKDAY = re.compile(r"^ ?\([日月火水木金土]\)")


@functools.lru_cache(maxsize=16384)
def seconds_in(text: str) -> float | None:
    """The seconds in `1:02:03.5`, `2:03` or `123`, to the millisecond; None for other text."""
    if not _CLOCK.fullmatch(text):
        return None
    seconds = 0.0
    for part in text.split(":"):
        seconds = 60 * seconds + float(part)
    return round(seconds, 3)


def decimal(seconds: float) -> str:
    """Such as `123` or `0.25`."""
    return f"{seconds:.3f}".rstrip("0").rstrip(".")


def clock_face(seconds: float) -> str:
    """Such as `1:02:03` or `0:00:00.25`."""
    minutes, rest = divmod(round(seconds, 3), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{'0' * (rest < 10)}{decimal(rest)}"


class AmbiguousDateError(ValueError):
    """A date such as 01/02/2024."""


@functools.lru_cache(maxsize=256)
def standard_date(text: str, separator: str) -> str:
    """`text` with the date that it starts with put year first, and any time of day kept.

    PGN's separator, the full stop, brings its `??` for an unknown part. Text that does not
    start with a date is returned as it is.
    """
    plain = unicodedata.normalize("NFKC", text)
    match = next(filter(None, (form.match(plain) for form in _DATE_FORMS)), None)
    if match is None:
        return text
    parts = match.groupdict()
    month, day = _month_and_day(parts)
    if not (0 <= month <= 12 and day <= 31):
        return text
    numbers = [parts["y"], *(f"{number:02}" if number else "??" for number in (month, day))]
    while separator != "." and numbers[-1] == "??":
        numbers.pop()
    return separator.join(numbers) + _WEEKDAY.sub("", plain[match.end() :])


def _month_and_day(parts: dict[str, str]) -> tuple[int, int]:
    """Zero stands for unknown, and a month of -1 for a word that is no month."""
    if "either" in parts:
        month, day = sorted((int(parts["either"]), int(parts["other"])))
        if month != day <= 12:
            raise AmbiguousDateError
        return month, day
    month, day = (int(parts.get(key, "").strip("?") or 0) for key in "md")
    if name := parts.get("name", "").lower():
        month = _MONTHS.index(name) + 1 if name in _MONTHS else -1
    return month, day

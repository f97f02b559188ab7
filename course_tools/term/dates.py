"""Times as platforms write them for people to read, in the teacher's language and without a zone."""

import functools
import re
from datetime import datetime

# Those whose Moodle or Brightspace writes a Gregorian month as a word.
_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs sk sl hr hu ro tr ca el ru uk bg et lv lt id"
_CLOCK = re.compile(r"(?<![\d.])(\d{1,2})[:.h]?(\d\d)(?::\d\d)?\s*(?:([ap])\.? ?m\.?|uhr|h)?\s*$", re.IGNORECASE)
_IN_FIGURES = re.compile(r"(\d{4})\s*[-/年년]\s*(\d\d?)\s*[-/月월]\s*(\d\d?)")


@functools.cache
def _months(language: str) -> dict[str, int]:
    from babel.dates import get_month_names

    return {
        name.casefold().rstrip(".").split()[-1].split("’")[-1]: month
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for month, name in get_month_names(width, context, language).items()
    }


def read_all(texts: list[str]) -> list[datetime | None]:
    """In the one language that fits them all. None for a text that is no time, or could be two."""
    wanted = [text for text in texts if re.search(r"\d", text)]
    for language in _LANGUAGES.split():
        if all(_read(text, language) for text in wanted):
            return [_read(text, language) for text in texts]
    return [None] * len(texts)


def _read(text: str, language: str) -> datetime | None:
    if not (clock := _CLOCK.search(text)):
        return None
    date, hour, minute = text[: clock.start()], int(clock[1]), int(clock[2])
    if half := (clock[3] or "").lower() or ("p" if re.search("下午|午後|오후", date) else ""):
        hour = hour % 12 + 12 * (half == "p")
    if figures := _IN_FIGURES.search(date):
        year, month, day = map(int, figures.groups())
    else:
        months = {_months(language).get(word) for word in re.findall(r"[^\W\d]+", date.casefold())} - {None}
        numbers = sorted(map(int, re.findall(r"\d+", date)))
        if len(months) != 1 or len(numbers) != 2:
            return None
        (day, year), month = numbers, months.pop() or 0
    try:
        return datetime(year, month, day, hour, minute) if year > 1900 else None
    except ValueError:
        return None

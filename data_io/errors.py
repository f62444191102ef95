"""The error that every reader raises for bad input, and the wording that messages share."""

from collections.abc import Iterable


class DataError(ValueError):
    """Input that cannot be used. The message names the file, the row, the value and the remedy."""


def quoted(text: str, longest: int = 60) -> str:
    """Users' text as a message shows it: short, and with control characters escaped."""
    return repr(text if len(text) <= longest else f"{text[:longest]}...")


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few of `items`, and how many more there are."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def counted(count: int, thing: str) -> str:
    """'1 row', '2 rows' or '2 matches'."""
    ending = "" if count == 1 else "es" if thing.endswith("ch") else "s"
    return f"{count:,} {thing}{ending}"

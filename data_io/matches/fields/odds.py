"""Lines and prices, as decimal odds: the latest that a file has, and the early ones beside them."""

import re
from collections.abc import Sequence

import numpy as np

from sportsbayes.data_io.matches.fields.evidence import name_impossible, unreadable
from sportsbayes.data_io.tables.cells import parse_numbers
from sportsbayes.data_io.tables.columns import Columns
from sportsbayes.data_io.tables.layouts.prices import MARKETS, Market, Quote
from sportsbayes.data_io.tables.sheet import Sheet

# football-data's Pinnacle odds are reported stale from this day, so each average overtakes them.
_PINNACLE_STALE = np.datetime64("2025-07-23")
_PINNACLE = ("p", "ps")

# The chances that a market's prices imply add up to a little over 1. The best prices of several
# bookmakers may fall just short of it, and two of three prices fall short by the draw.
_LEAST_BOOK, _MOST_BOOK, _LEAST_WITHOUT_DRAW = 0.93, 1.3, 0.55
_FRACTION = re.compile(r"(\d{1,6}) ?[/-] ?([1-9]\d{0,5})")
_EVENS = {"evens", "evs", "even", "ev"}


def read_odds(sheet: Sheet, dates: np.ndarray, scores: np.ndarray) -> Columns:
    """The columns of each market that the sheet quotes."""
    totals = scores.sum(axis=0)
    usual_total = totals[totals >= 0].mean() if (totals >= 0).any() else np.nan
    table: Columns = {}
    for market in MARKETS:
        reader = _Reader(sheet, market, usual_total)
        latest, early = reader.own(""), reader.own("early_")
        if latest is None and early is None:
            latest, early = reader.bookmakers(dates >= _PINNACLE_STALE)
        elif latest is None:
            latest, early = early, None
        for prefix, values in (("", latest), ("early_", early)):
            if values is not None:
                table |= zip((prefix + name for name in market.columns), values, strict=True)
    return table


class _Reader:
    """One market of one sheet. Its values are arrays with a row for each of its columns."""

    def __init__(self, sheet: Sheet, market: Market, usual_total: float) -> None:
        self.sheet, self.market, self.usual_total = sheet, market, usual_total
        self.everywhere = np.ones(len(sheet), dtype=bool)

    def own(self, prefix: str) -> np.ndarray | None:
        """The market under our own headings. A line may come without its prices."""
        fields = [prefix + name for name in self.market.prices]
        line = self.market.line and prefix + self.market.line
        if line == "handicap_line" and line not in self.sheet and "spread" in self.sheet:
            line = "spread"
        if not any(field in self.sheet for field in [*fields, line or ""]):
            return None
        return self._values(fields, line, self.everywhere)

    def bookmakers(self, stale: np.ndarray) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Row by row, the first bookmaker's that are whole; and early ones where those close."""
        quotes = [quote for quote in self.market.quotes if self._has(quote)]
        if not quotes:
            return None, None
        latest, closed = self._first_whole(quotes, stale, self.everywhere)
        early = [quote for quote in quotes if not quote.closing]
        both = early and len(early) < len(quotes)
        return latest, self._first_whole(early, stale, closed)[0] if both else None

    def _has(self, quote: Quote) -> bool:
        cells = self.sheet.cells.keys()
        return cells >= set(quote.prices) and (
            not isinstance(quote.line, str) or quote.line in cells
        )

    def _first_whole(
        self, quotes: list[Quote], stale: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        values = np.full((len(self.market.columns), len(rows)), np.nan)
        closed = np.zeros(len(rows), dtype=bool)
        leading = [quote for quote in quotes if quote.book in (*_PINNACLE, "avg")]
        leading.sort(key=lambda quote: (not quote.closing, quote.book in _PINNACLE))
        since = dict.fromkeys([*leading, *quotes])
        for wanting, order in ((rows & ~stale, quotes), (rows & stale, since)):
            for quote in order:
                if not wanting.any():
                    break
                quoted = self._values(quote.prices, quote.line, wanting)
                usable = wanting & ~np.isnan(quoted).any(axis=0)
                values[:, usable], closed[usable] = quoted[:, usable], quote.closing
                wanting &= ~usable
        return values, closed

    def _values(
        self, fields: Sequence[str], line: str | float | None, rows: np.ndarray
    ) -> np.ndarray:
        """The line and the prices, NaN where they are impossible, which is said of `rows`."""
        prices, bad = _decimal_odds(self.sheet, fields)
        chances = 1 / prices
        given = ~np.isnan(prices)
        book, ends = np.nansum(chances, axis=0), given[0] & given[-1]
        least = np.where(given.all(axis=0), _LEAST_BOOK, _LEAST_WITHOUT_DRAW)
        if len(fields) == 3 and not given[1].any() and ends.any() and np.median(book[ends]) > 1:
            least[:] = _LEAST_BOOK  # money lines, in a sport without draws
        bad |= (prices < 1).any(axis=0) | (book > _MOST_BOOK) | (ends & (book < least))
        name_impossible(self.sheet, bad & rows, list(fields))
        prices[:, bad] = np.nan
        if line is None:
            return prices
        lines = np.full(len(rows), line) if isinstance(line, float) else self._lines(line, rows)
        prices[:, np.isnan(lines)] = np.nan
        return np.vstack([lines, prices])

    def _lines(self, field: str, rows: np.ndarray) -> np.ndarray:
        lines = parse_numbers(self.sheet, field)
        bad = unreadable(self.sheet, field, lines)
        if self.market.line == "total_line":
            bad |= (
                (lines <= 0) | (lines > 3 * self.usual_total + 3) | (8 * lines < self.usual_total)
            )
        else:
            bad |= np.abs(lines) > 1.5 * self.usual_total + 4
        name_impossible(self.sheet, bad & rows, [field])
        # A spread is what the home side is expected to win by, and a handicap is added to it.
        return np.where(bad, np.nan, 0 - lines if field == "spread" else lines)


def _decimal_odds(sheet: Sheet, fields: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Decimal, American or fractional prices as decimal ones, and which rows have another text."""
    prices = np.array([parse_numbers(sheet, field) for field in fields])
    prices[prices == 0] = np.nan
    # One side of any market is the favourite, so decimal prices are never all 100 or more.
    american = ~(np.abs(prices) < 100).any(axis=0)
    lines = prices[:, american]
    prices[:, american] = 1 + np.where(lines > 0, lines / 100, -100 / lines)
    bad = np.zeros(len(sheet), dtype=bool)
    for field, own in zip(fields, prices, strict=True):
        if (odd := unreadable(sheet, field, own)).any():
            texts = sheet.column(field).only(odd)
            own[odd] = texts.map(field, _fractional, float)
            bad[odd] |= np.isnan(own[odd]) & (parse_numbers(texts, field) != 0)
    return prices, bad


def _fractional(text: str) -> float:
    if found := _FRACTION.fullmatch(text):
        return 1 + int(found[1]) / int(found[2])
    return 2.0 if text.lower() in _EVENS else np.nan

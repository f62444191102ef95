"""The betting markets that a match file may quote, and the headings of each bookmaker's prices."""

from typing import NamedTuple


class Quote(NamedTuple):
    """One bookmaker's fields for a market. The line is a field, or the number that it always is."""

    book: str
    closing: bool
    prices: tuple[str, ...]
    line: str | float | None = None


class Market(NamedTuple):
    """Our columns for a market, and football-data's quotes of it, best first."""

    prices: tuple[str, ...]
    line: str | None
    quotes: tuple[Quote, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        """The line, if the market has one, and then the prices."""
        return (self.line, *self.prices) if self.line else self.prices


def _quotes(
    books: str, endings: str, closing: bool, line: str | float | None = None
) -> list[Quote]:
    prefixes = {book: book + "c" * closing for book in books.split()}
    return [
        Quote(book, closing, tuple(prefix + ending for ending in endings.split()), line)
        for book, prefix in prefixes.items()
    ]


_RESULT, _TOTAL, _HANDICAP = "h d a", "over2.5 under2.5", "ahh aha"
MARKETS = (
    Market(
        ("odds_home", "odds_draw", "odds_away"),
        None,
        (
            *_quotes("ps avg", _RESULT, True),
            *_quotes("ps p avg bbav", _RESULT, False),
            *_quotes("b365", _RESULT, True),
            *_quotes("b365 wh bw iw vc lb gb sb sj bs so sy", _RESULT, False),
        ),
    ),
    Market(
        ("odds_over", "odds_under"),
        "total_line",
        (
            *_quotes("p avg", _TOTAL, True, 2.5),
            *_quotes("p avg bbav", _TOTAL, False, 2.5),
            *_quotes("b365", _TOTAL, True, 2.5),
            *_quotes("b365 gb", _TOTAL, False, 2.5),
        ),
    ),
    Market(
        ("odds_handicap_home", "odds_handicap_away"),
        "handicap_line",
        (
            *_quotes("p avg", _HANDICAP, True, "ahch"),
            *_quotes("p avg", _HANDICAP, False, "ahh"),
            *_quotes("bbav", _HANDICAP, False, "bbahh"),
            *_quotes("b365", _HANDICAP, True, "ahch"),
            *_quotes("b365", _HANDICAP, False, "ahh"),
            *_quotes("b365", _HANDICAP, False, "b365ah"),
            *_quotes("gb", _HANDICAP, False, "gbah"),
        ),
    ),
)
_LATEST = tuple(column for market in MARKETS for column in market.columns)
PRICE_COLUMNS = (*_LATEST, *(f"early_{column}" for column in _LATEST))
BOOKMAKERS_FIELDS = tuple(
    field
    for market in MARKETS
    for quote in market.quotes
    for field in (*quote.prices, quote.line)
    if isinstance(field, str)
)

"""What `betting.html` needs, on any page that shows an edge."""

from collections.abc import Iterable

import pandas as pd

from ..betting import MIN_EDGE


def with_errors(values: Iterable[float], errors: Iterable[float], style: str) -> list[str]:
    """Each value with its standard error, if it has one."""

    def written(value: float, error: float) -> str:
        spread = "" if pd.isna(error) else f"\N{NBSP}±\N{NBSP}{error:{style.lstrip('+')}}"
        return "" if pd.isna(value) else f"{value:{style}}{spread}"

    return list(map(written, values, errors))


def record_texts(record: pd.DataFrame) -> pd.DataFrame:
    """A `betting_record` as it is shown."""
    texts = {
        "claimed edge": with_errors(record["claimed"], [float("nan")] * len(record), "+.1%"),
        "return": with_errors(record["return"], record["return_se"], "+.1%"),
        "closing-line value": with_errors(record["clv"], record["clv_se"], "+.1%"),
        "share of stakes kept": record["trust"].map("{:.0%}".format),
    }
    return record.filter(["forecaster", "market", "bets"]).assign(**texts)


# For `write_page`.
BETTING = {"record_texts": record_texts, "min_edge": MIN_EDGE}

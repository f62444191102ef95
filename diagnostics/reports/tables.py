"""How a DataFrame is shown on a page: headings, number formats and interval bars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

# Keeps a page small whatever the data. The page says how many rows it left out.
_MOST_ROWS = 1500

_GAIN, _CHANCE = "+z.2f", "chance"
# An interval above zero is bad news in these.
_LESS_IS_BETTER = {"difficulty"}
# A column's heading and format, where its name and the format of its type will not do.
_COLUMNS = {
    "rank": ("#", "d"),
    "position": ("#", "d"),
    "sg_spatial": ("SG spatial", _GAIN),
    "sg_distance": ("SG distance", _GAIN),
    "sg_spatial_per_round": ("SG spatial a round", _GAIN),
    "sg_distance_per_round": ("SG distance a round", _GAIN),
    "skill": ("Skill", _GAIN),
    "beta": ("Beta", _GAIN),
    "feet": ("Mean feet", ".1f"),
    "putts_taken": ("Mean putts", ".2f"),
    "expected_by_distance": ("Expected by distance", ".2f"),
    "strength": ("Strength", _GAIN),
    "strength_rank": ("By strength", "d"),
    "home_advantage": ("Home advantage", _GAIN),
    "offence": ("Offence", ".2f"),
    "defence": ("Defence", ".2f"),
    "difference": ("Diff.", "+z.0f"),
    "expected_points": ("Expected points", ".1f"),
    "p_home": ("Home win", _CHANCE),
    "p_draw": ("Draw", _CHANCE),
    "p_away": ("Away win", _CHANCE),
    "p_home_win": ("Home wins", _CHANCE),
    "p_away_win": ("Away wins", _CHANCE),
    "p_home_regulation": ("Home, in regulation", _CHANCE),
    "p_away_regulation": ("Away, in regulation", _CHANCE),
    "p_home_overtime": ("Home, in overtime", _CHANCE),
    "p_away_overtime": ("Away, in overtime", _CHANCE),
    "p_home_shootout": ("Home, by shoot-out", _CHANCE),
    "p_away_shootout": ("Away, by shoot-out", _CHANCE),
    "effect": ("Effect", "+z.3f"),
    "sg_per_round": ("SG a round", _GAIN),
    "difficulty": ("Difficulty", "+z.3f"),
    "made": ("Made", _CHANCE),
    "make_rate": ("Make rate, shrunk", _CHANCE),
    "baseline_rate": ("Baseline", _CHANCE),
    "p_better": ("Chance that it is better", _CHANCE),
    "saves": ("Putts saved", "+z.3f"),
    "pin_slope": ("Slope at pin, %", ".1f"),
    "p_win": ("Win", ".1%"),
    **{f"p_top{places}": (f"Top {places}", _CHANCE) for places in (5, 10, 20)},
    "p_cut": ("Makes the cut", _CHANCE),
    "strokes": ("Strokes", "z.2f"),
    "winner_log_loss": ("Winner's log loss", ".3f"),
    "top10_log_loss": ("Top-ten log loss", ".4f"),
    "r2": ("R²", ".3f"),
    "line": ("Line", "zg"),
    "odds": ("Odds", ".2f"),
    "market_probability": ("The market's", ".1%"),
    "our_probability": ("Our chance", ".1%"),
    "edge": ("Edge", "+z.1%"),
    "stake": ("Stake", ".1%"),
    "rank_1": ("Strongest", _CHANCE),
    "home_mean": ("Home score", ".2f"),
    "away_mean": ("Away score", ".2f"),
    "rps": ("RPS", ".4f"),
    "log_loss": ("Log loss", ".4f"),
    "brier": ("Brier", ".4f"),
    "sg_total": ("SG in all", _GAIN),
    "r_hat": ("r_hat", ".3f"),
    "max_rhat": ("Max R-hat", ".3f"),
    "min_ess": ("Least ESS", ",.0f"),
    "z": ("z", "+z.1f"),
    **{name: (name, ",.0f") for name in ("ess_bulk", "ess_tail")},
    **{name: (name, "") for name in ("mean", "sd", "eti89_lb", "eti89_ub")},
    **{name: (name, ".2g") for name in ("mcse_mean", "mcse_sd")},
    **{name: (name, "z,.1f") for name in ("elpd", "elpd_diff", "se", "dse", "p")},
    **{name: (name, ".2f") for name in ("weight", "p_worse", "max_pareto_k")},
    **{
        name: (name.replace("_", " ").capitalize(), ".0%")
        for name in ("acceptance", "lowest_chain", "narrowed", "told_apart")
    },
}


class Column(NamedTuple):
    name: str
    heading: str
    numeric: bool


class Bar(NamedTuple):
    """An interval and its dot, in percent of the cell's width."""

    left: float
    width: float
    dot: float
    sign: str
    text: str


@dataclass(frozen=True)
class Table:
    """Text, row by row. `zero` is where the bars' zero line is, if it is in sight."""

    columns: list[Column]
    rows: list[tuple[str, ...]]
    left_out: int
    bars: list[Bar | None]
    zero: float | None


def lay_out(
    frame: pd.DataFrame, names: Sequence[str] | None = None, bar: str | None = None
) -> Table:
    """Those of the columns `names` that say anything; `bar` names the one that has an interval.

    Columns of chances whose headings depend on the data are named in `attrs`, under `zones` or
    `rounds`.
    """
    shown, columns, cells = still_possible(frame[:_MOST_ROWS]), [], []
    chances = frame.attrs.get("zones", {}) | frame.attrs.get("rounds", {})
    looks = _COLUMNS | {name: (heading, _CHANCE) for name, heading in chances.items()}
    for name in frame.columns if names is None else names:
        heading, style = looks.get(name, (name.replace("_", " ").capitalize(), ""))
        if name in frame and any(texts := _texts(style, shown[name])):
            columns.append(Column(name, heading, shown[name].dtype.kind in "iuf"))
            cells.append(texts)
    bars, zero = _bars(shown, bar) if bar else ([], None)
    return Table(columns, list(zip(*cells, strict=True)), len(frame) - len(shown), bars, zero)


def percent(chance: float) -> str:
    """A chance, never rounded to impossible or to certain."""
    if pd.isna(chance):
        return ""
    return "<1%" if 0 < chance <= 0.005 else ">99%" if 0.995 <= chance < 1 else f"{chance:.0%}"


def still_possible(table: pd.DataFrame) -> pd.DataFrame:
    """A simulation's table with each 0 or 1 moved a little, unless it is known to be settled."""
    settled: Mapping[str, list[str]] = table.attrs.get("settled", {})
    moved = {
        name: table[name].where(table["team"].isin(teams), table[name].clip(1e-9, 1 - 1e-9))
        for name, teams in settled.items()
        if name in table and "team" in table
    }
    return table.assign(**moved)


def _texts(style: str, values: pd.Series) -> list[str]:
    return ["" if pd.isna(value) else _text(style, value) for value in values.tolist()]


def _text(style: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if not isinstance(value, int | float):
        return str(value)
    usual = ",.0f" if value % 1 == 0 or abs(value) >= 1000 else "z#.4g"
    return percent(value) if style == _CHANCE else format(value, style or usual)


def _bars(frame: pd.DataFrame, name: str) -> tuple[list[Bar | None], float | None]:
    ends = frame[["lower", name, "upper"]].astype(float)
    low, high = ends.min(axis=None), ends.max(axis=None)
    span = (high - low) or 1.0
    places, has_zero = (100 * (ends - low) / span).round(1), low < 0 < high
    bars: list[Bar | None] = []
    for (lower, _, upper), (left, dot, right) in zip(ends.values, places.values, strict=True):
        above, below = ("bad", "good") if name in _LESS_IS_BETTER else ("good", "bad")
        sign = above if lower > 0 else below if upper < 0 else "unsure"
        digits = ".0f" if lower % 1 == upper % 1 == 0 else "z.2f"
        text = f"{lower:{digits}} to {upper:{digits}}"
        bars.append(None if pd.isna(dot) else Bar(left, round(right - left, 1), dot, sign, text))
    return bars, round(-100 * low / span, 1) if has_zero else None

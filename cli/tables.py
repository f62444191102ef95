"""The columns of each command's main table. The files hold the rest."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sportsbayes.data_io.errors import InputError

from .terminal import show, show_table

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 200
_LEAST_ROWS = 3
_INTERVAL = {"lower": "+z.2f", "upper": "+z.2f"}


def show_fit(
    fit: Any, table: pd.DataFrame, options: dict[str, Any], most: int | None = None
) -> None:
    """The fit's main table, and the effects of its covariates."""
    layout = _LAYOUTS.get(table.attrs.get("layout", ""), _show_whole)
    layout(fit, table, options, most or _MOST_ROWS)
    show_effects(fit)


def show_effects(fit: Any) -> None:
    if len(effects := fit.effects()):
        formats = {"covariate": ""} | dict.fromkeys(["effect", "lower", "upper"], "+z.3g")
        show_table("Effects on the log rate, for one unit of each column", effects, formats)


def show_verdict(fit: Any, diagnosis: Any) -> None:
    """Whether the fit can be trusted, and how to repeat it. With no report, `diagnosis` is None."""
    if diagnosis is not None:
        advice = diagnosis.advice
    elif fit.converged:
        advice = "The fit has converged. Its other checks are left to the report."
    else:
        advice = (
            f"The fit has NOT converged (R-hat {fit.max_rhat:.3f}, ESS {fit.min_ess:,.0f}). "
            "Give more --draws, or run without --no-report for the cause."
        )
    show(f"{advice} The seed was {fit.seed}.")


def _show_whole(fit: Any, table: pd.DataFrame, options: dict[str, Any], most: int) -> None:
    formats = {name: "z.3f" if table[name].dtype.kind == "f" else "" for name in table}
    show_table(f"{type(fit.spec).__name__}: {fit.table_name}", table, formats, most)


def _show_leaderboard(fit: Any, table: pd.DataFrame, options: dict[str, Any], most: int) -> None:
    from sportsbayes.models.putting.results import totals

    by_rate = totals.ranks_by_rate(table)
    formats = {"rounds": "d", "putts": "d", "sg_distance": "+z.2f", "sg_spatial": "+z.2f"}
    events = totals.total(table, "tournament").groupby(["season", "tournament"], sort=False)
    for (season, tournament), rows in events:
        title = f"Strokes gained putting: {tournament} {season}".strip(": ")
        each = max(_LEAST_ROWS, most // events.ngroups)
        if by_rate:
            rows = rows.iloc[(-rows["sg_spatial"] / rows["holes"]).argsort()]
        show_table(title, rows, {"player": ""} | formats | _INTERVAL, each)
    order = ", in order of strokes gained a hole" if by_rate else ""
    against = totals.against(table)
    show(f"Against {against}{order}. One event is mostly luck: the report estimates skill.")


def _show_ratings(fit: Any, table: pd.DataFrame, options: dict[str, Any], most: int) -> None:
    """A table for each group, since teams that never meet are not ranked against each other."""
    formats = {"rank": "d", "team": "", "division": "", "offence": ".2f", "defence": ".2f"}
    formats |= {"strength": "+z.2f"} | _INTERVAL
    groups = table.groupby("group")
    for group, rows in groups:
        name = f", group {group}" if groups.ngroups > 1 else ""
        if "division" in rows and rows["division"].nunique() == 1 and rows["division"].iloc[0]:
            name, rows = f", {rows['division'].iloc[0]}", rows.drop(columns="division")
        each = max(_LEAST_ROWS, most // groups.ngroups)
        show_table(f"Team ratings{name} (a small defence is good)", rows, formats, each)
    league = {name: options.get(name) for name in ("rules", "deductions", "divisions")}
    # A changed model may have ratings and no league table.
    with suppress(InputError):
        for competition, format in fit.standings(**league).attrs["rules"].items():
            show(f"{competition or 'The table'}: {format}")


def _show_players(fit: Any, table: pd.DataFrame, options: dict[str, Any], most: int) -> None:
    formats = {"rank": "d", "player": "", "skill": "+z.2f"} | _INTERVAL | {"rounds": ".0f"}
    show_table("Skill, in strokes gained a round on the average player", table, formats, most)


# A main table that needs more than its columns side by side names one of these in its `attrs`.
_LAYOUTS = {"leaderboard": _show_leaderboard, "teams": _show_ratings, "players": _show_players}


def show_comparison(comparison: pd.DataFrame) -> None:
    formats = dict.fromkeys(["elpd", "se", "elpd_diff", "dse", "p"], "z.1f")
    table = comparison.rename_axis("fit").reset_index()
    formats |= {"weight": ".2f", "max_pareto_k": ".2f"}
    show_table("Leave-one-out scores (higher is better)", table, {"fit": ""} | formats)
    show(comparison.attrs["verdict"])


def show_manifest(manifest: pd.DataFrame) -> None:
    formats = {"name": "", "status": "s", "action": "s", "rows": ",d"}
    show_table("Refit", manifest, formats | {"max_rhat": ".3f", "min_ess": ",.0f"})

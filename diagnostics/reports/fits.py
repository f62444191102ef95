"""The reports of a fit: putting, team ratings, and forecasts."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import pandas as pd

from sportsbayes import diagnostics
from sportsbayes.data_io import is_totals
from sportsbayes.data_io.errors import InputError, listed
from sportsbayes.models import DynamicRatings, Fit, GoalsFit, PuttingFit, Rules
from sportsbayes.models.interval import INTERVAL

from ..checks.diagnosis import Diagnosis, diagnose
from ..checks.direction import direction_effect
from ..checks.sampler import remedy
from ..plots.greens import notable_green
from ..plots.putting import leaderboard
from ..posterior import key_parameters
from .page import Target, write_page

_MOST_NAMED = 3


def write_report(
    fit: Fit,
    path: Target,
    *,
    title: str | None = None,
    notices: Iterable[str] = (),
    baseline: Any = None,
    adjust: str | None = None,
    rules: Rules | str | None = None,
    deductions: Mapping[str, float] | None = None,
    divisions: Mapping[str, str] | None = None,
) -> Diagnosis:
    """Write the fit's report as one self-contained HTML file, and return its diagnosis.

    `baseline` and `adjust` go to a putting fit's `strokes_gained`; `rules`, `deductions` and
    `divisions` to a goals fit's `standings`. `notices` are shown on the page.
    """
    gains = {"baseline": baseline, "adjust": adjust}
    league = {"rules": rules, "deductions": deductions, "divisions": divisions}
    foreign = league if isinstance(fit, PuttingFit) else gains
    if unused := [name for name, value in foreign.items() if value is not None]:
        raise InputError(f"A {type(fit.spec).__name__} report takes no {listed(unused)}.")
    if isinstance(fit, PuttingFit):
        title = title or title_of("Putting", fit.data, "tournament")
        return write_fit_page("putting.html", fit, path, title, notices, **_putting(fit, gains))
    assert isinstance(fit, GoalsFit)
    title = title or title_of("Team ratings", fit.data, "competition")
    standings = fit.standings(**league)  # type: ignore[arg-type]
    return write_fit_page(
        "goals.html", fit, path, title, notices, standings=standings, **team_sections(fit)
    )


def write_fit_page(
    template: str, fit: Fit, path: Target, title: str, notices: Iterable[str], **content: Any
) -> Diagnosis:
    diagnosis = diagnose(fit)
    shared = {
        "fit": fit,
        "diagnosis": diagnosis,
        "remedy": remedy(fit),
        "key_parameters": key_parameters(fit),
        "model": type(fit.spec).__name__,
        "options": {field.name: getattr(fit.spec, field.name) for field in fields(fit.spec)},
        "interval": f"{INTERVAL:.0%}",
        "plots": diagnostics,
    }
    write_page(template, path, title, notices, **shared, **content)
    return diagnosis


def title_of(kind: str, data: pd.DataFrame, event: str) -> str:
    def names(column: str) -> str:
        found = [name for name in data.get(column, pd.Series()).unique() if name]
        return listed(found) if len(found) <= _MOST_NAMED else f"{len(found)} {column}s"

    about = ", ".join(filter(None, [names(event), names("season")]))
    return f"{kind}: {about}" if about else kind


def _putting(fit: PuttingFit, gains: dict[str, Any]) -> dict[str, Any]:
    has_greens = len(fit.design.greens) > 0
    return {
        "gains": gains,
        "leaders": _ranked(leaderboard(fit, **gains)),
        "rounds": fit.strokes_gained("round", **gains),
        "skill": _ranked(fit.skill()),
        "direction": direction_effect(fit),
        "green": notable_green(fit) if has_greens else None,
        "greens": _greens(fit) if has_greens else None,
    }


def _ranked(players: pd.DataFrame) -> pd.DataFrame:
    """With a rank, and with namesakes told apart."""
    shared = players.groupby("player")["player_id"].transform("nunique") > 1
    names = players["player"].mask(shared, players["player"] + " (" + players["player_id"] + ")")
    return players.assign(player=names, rank=range(1, len(players) + 1))


def _greens(fit: PuttingFit) -> pd.DataFrame:
    design = fit.design
    putts = pd.DataFrame(
        {
            "feet": design.feet,
            "putts_taken": fit.data["putts"].to_numpy(),
            "expected_by_distance": fit.expectations["distance"],
        }
    ).iloc[design.balls]
    by_green = putts.groupby(design.greens.index[design.green[design.balls]], sort=False)
    table = by_green.size().to_frame("players").join(by_green.mean())
    if fit.has("beta"):
        betas = fit.betas()
        hardest = betas.loc[betas.groupby("green")["beta"].idxmax()].set_index("green")
        table = table.join(hardest[["slice", "beta"]].rename(columns={"slice": "hardest_slice"}))
    return table.rename_axis("green").reset_index()


def team_sections(fit: GoalsFit) -> dict[str, Any]:
    strongest = fit.rank_probabilities()[["team", "rank_1"]]
    return {
        "from_totals": is_totals(fit.data),
        "is_dynamic": isinstance(fit.spec, DynamicRatings),
        "ratings": fit.ratings().merge(strongest, on="team"),
        "home": fit.home_advantage(),
        "set_aside": fit.set_aside(),
    }

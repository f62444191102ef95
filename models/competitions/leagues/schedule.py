"""Which season to play out, and all its matches, played and to come."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from sportsbayes.data_io import DataError, season_order
from sportsbayes.data_io.errors import counted, listed, option
from sportsbayes.data_io.selection import select

from ..formats.choice import Choice, announce_plain, under_one_name
from ..formats.format import Format
from ..matches import has_result, regular_stage, still_to_play, team_names
from . import calendar
from .fixtures import begin_a_season, candidates, is_named, joined, next_season
from .league import League
from .membership import members

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """A season ready to play out: a `league` whose last few rows are `assumed`."""

    league: League
    assumed: int = 0

    @property
    def competition(self) -> str:
        return self.league.rows["competition"].iloc[0]

    @property
    def season(self) -> str:
        return self.league.rows["season"].iloc[0]


@dataclass(frozen=True)
class Planner:
    """Plans seasons from `matches` and, if the user gave some, `fixtures`."""

    matches: pd.DataFrame
    choice: Choice
    fixtures: pd.DataFrame | None = None
    deductions: Mapping[str, float] | None = None
    divisions: Mapping[str, str] | None = None

    def plan(self, season: str | None = None, competition: str | None = None) -> Plan:
        """By default, of the latest season. Raises `UnknownFixtures` if its rest is unknown."""
        history = self._history(competition)
        by_season = dict(iter(history.groupby("season")))
        seasons = {name: by_season[name] for name in season_order(history)}
        season, rows = self._rows(history, seasons, season)
        names = list(seasons)
        before = names[: names.index(season)] if season in names else names
        earlier = [part for name in before if len(part := regular_stage(seasons[name]))]
        own = self.choice.format_of(rows)
        if own.cup:
            raise DataError(
                f"{own.name} is a tournament, and has no league table. Simulate it as one."
            )
        announce_plain(own, history["competition"].iloc[0])
        past = season in names[:-1]
        format = own if past else calendar.with_calendar(own, rows, earlier)
        sorted_rows = members(rows, format)
        if sorted_rows.rows.empty:
            raise DataError(f"Season {season} has no regular-stage match. Choose another season.")
        league = League.of(sorted_rows, self.deductions, self.divisions)
        league.format.check_fits(league.divisions.value_counts().max())
        if _is_over(rows, format):
            return _ended(league)
        previous = earlier[-1] if earlier else None
        if past and not league.format.meetings:
            return _ended(league) if _nearly_whole(league, 0) else Plan(league)
        if not (league.format.meetings or league.format.games):
            league, previous = calendar.with_own_calendar(league, previous), league.rows
        missing = calendar.missing(league, previous)
        if past and _nearly_whole(league, len(missing)):
            return _ended(league)
        return _completed(league, missing)

    def rivals(self, plan: Plan) -> dict[str, Plan]:
        """The same season of the other leagues that its play-offs draw on, where we have it."""
        slots = (slot for tie in plan.league.format.bracket for slot in tie.slots)
        plans, others = {}, Planner(self.matches, Choice(), self.fixtures)
        for name in {slot.names[0] for slot in slots if slot.kind == "rival"}:
            with suppress(DataError):  # The play-offs then say what they lack.
                plans[name] = others.plan(plan.season, name)
        return plans

    def competitions(self, season: str | None = None) -> list[str]:
        """Those that the fixtures may belong to, else those of the season."""
        matches = under_one_name(self.matches)
        asked = season if self.fixtures is None else None
        latest = select(matches, "season", asked or season_order(matches)[-1])
        if asked is None:  # A winter league and a summer one name their seasons differently.
            latest = matches[
                (matches["date"] >= latest["date"].min())
                | (matches["season"] == latest["season"].iloc[0])
            ]
        if self.fixtures is None:
            return sorted(set(latest["competition"]))
        names = matches["competition"].unique()
        if named := [name for name in names if is_named(self.fixtures, name).any()]:
            return sorted(named)
        teams, found = team_names(self.fixtures), []
        for name, rows in latest.groupby("competition"):
            ours = candidates(self.fixtures, rows, teams)
            if len(ours) and 2 * team_names(rows).isin(team_names(ours)).mean() > 1:
                found.append(name)
        return found or list(names[:1] if len(names) == 1 else [])

    def _history(self, competition: str | None) -> pd.DataFrame:
        """Every season of one competition."""
        matches = under_one_name(self.matches, competition)
        if competition is None:
            names = self.competitions() or sorted(set(matches["competition"]))
            if len(names) > 1:
                raise DataError(
                    f"The data hold several competitions ({listed(names, 20)}). "
                    f"Say which to simulate with {option('competition')}."
                )
            competition = names[0]
        return select(matches, "competition", competition).reset_index(drop=True)

    def _rows(
        self, history: pd.DataFrame, seasons: dict[str, pd.DataFrame], season: str | None
    ) -> tuple[str, pd.DataFrame]:
        """The season to play out, and its matches with the fixtures that belong to it."""
        latest, known = list(seasons)[-1], team_names(self.matches)
        fixtures = None if self.fixtures is None else candidates(self.fixtures, history, known)
        if fixtures is None or fixtures.empty:
            rows = select(history, "season", latest if season is None else season)
            return rows["season"].iloc[0], rows
        if season is None:
            last = seasons[latest]
            complete = _is_complete(last, self.choice.format_of(last))
            begins = begin_a_season(fixtures, regular_stage(last), complete)
            season = next_season(fixtures, list(seasons)) if begins else latest
        rows = joined(seasons.get(str(season), history[:0]), fixtures)
        named = {"season": str(season), "competition": history["competition"].iloc[0]}
        return str(season), rows.assign(**named).fillna({"stage": "regular"}).reset_index(drop=True)


def _is_over(rows: pd.DataFrame, format: Format) -> bool:
    """Whether the regular stage has been stopped, or has given way to play-offs."""
    results = rows[has_result(rows)]
    if format.stopped and results["date"].max() >= pd.Timestamp(format.stopped):
        return True
    others = results.drop(regular_stage(results).index)
    if others.empty:
        return False
    # An all-star game or a cup final may come in mid-season.
    return bool((others["stage"] == "playoff").any()) and not (
        regular_stage(results)["date"].max() > others["date"].max()
    )


def _is_complete(rows: pd.DataFrame, format: Format) -> bool:
    """Whether a season has at least the results that its format asks for."""
    teams = len(team_names(rows))
    wanted = teams * (format.meetings * (teams - 1) if format.meetings else format.games or 0) // 2
    return _is_over(rows, format) or has_result(rows).sum() + 1 >= wanted > 0


def _nearly_whole(league: League, missing: int) -> bool:
    """Whether a season of the past lacks no more than a round."""
    return not league.will_split and len(league.remaining) + missing <= len(league.teams) // 2


def _ended(league: League) -> Plan:
    if len(unplayed := still_to_play(league.rows)):
        _log.warning(
            "The season is over, so its table leaves out %s.",
            counted(len(unplayed), "unplayed match"),
        )
    status = league.rows["status"].mask(league.rows.index.isin(unplayed.index), "cancelled")
    format = replace(league.format, split=()) if league.will_split else league.format
    return Plan(replace(league, format=format, rows=league.rows.assign(status=status)))


def _completed(league: League, missing: pd.DataFrame) -> Plan:
    if missing.empty:
        return Plan(league)
    format = league.format
    pattern = f"each team has {format.games} games"
    if format.meetings or not format.games:
        pattern = "each pair has all its meetings"
    _log.warning(
        "Assuming %s in %s, so that %s.",
        counted(len(missing), "fixture"),
        f"{league.rows['competition'].iloc[0]} {league.rows['season'].iloc[0]}".strip() or "all",
        pattern,
    )
    assumed = calendar.as_fixtures(missing, league.rows)
    rows = pd.concat([league.rows, assumed], ignore_index=True)
    return Plan(replace(league, rows=rows), len(assumed))

"""A tournament as it stands: its groups, its bracket and the results so far."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sportsbayes.data_io import extra_columns
from sportsbayes.data_io.errors import DataError, listed

from ..formats.choice import PLAIN, Choice
from ..formats.format import Format
from ..formats.slots import listed_slot
from ..knockouts.bracket import Bracket
from ..knockouts.meetings import meetings_in, pair_keys
from ..leagues.league import League
from ..leagues.membership import Members
from ..matches import FACTORS, has_result, team_groups, team_names, text_of
from .listing import A_DAY, as_known, has_known_teams, slots_in, with_results
from .rounds import Pairing, pairings_of

# Knock-out results are looked for this long after a list that has only the groups.
_LONGEST_BRACKET = pd.Timedelta(days=30)


def is_tournament(fixtures: pd.DataFrame, teams: pd.Index, choice: Choice) -> bool:
    """Whether `fixtures` are a tournament's: they have slots, or two of groups, knock-out
    rounds and a cup's format."""
    if fixtures.empty or fixtures["competition"].nunique() > 1:
        return False
    in_group = text_of(fixtures, "group") != ""
    knock_outs = (text_of(fixtures, "stage") == "playoff") & ~in_group
    signs = in_group.any(), knock_outs.any(), choice.format_of(fixtures).cup
    slots = slots_in(fixtures, teams)
    if all(listed_slot(name).kind == "unknown" for name in slots) and not in_group.any():
        named = fixtures[has_known_teams(fixtures, slots)]
        if len(named) > len(team_names(named)):  # A league, whose finals are yet to be drawn.
            return False
    return len(slots) > 0 or sum(signs) > 1


@dataclass(frozen=True)
class Draw:
    """The `listing` has every row, each at its venue and with any result. `fixtures` are those
    between known teams.
    """

    format: Format
    teams: pd.Index
    groups: League | None
    bracket: Bracket
    listing: pd.DataFrame
    fixtures: pd.DataFrame
    knock_out_date: pd.Timestamp

    @classmethod
    def of(
        cls,
        fixtures: pd.DataFrame,
        results: pd.DataFrame,
        known: pd.Index,
        choice: Choice,
        new: Iterable[str],
    ) -> Draw:
        """From a reader's `fixtures`, and any other `results` that we have of the `known` teams."""
        if len(names := fixtures["competition"].unique()) > 1:
            raise DataError(f"The fixtures are of {listed(names)}. Give those of one tournament.")
        format = choice.format_of(fixtures)
        fixtures, slots = as_known(fixtures, format, known, new)
        format = replace(format, cup=True, name="" if format.name == PLAIN.name else format.name)
        fixtures, found = with_results(_numbered(fixtures), results)
        named = fixtures[has_known_teams(fixtures, slots)]
        teams = team_names(fixtures).difference(slots).rename("team")
        group_rows = _group_stage(fixtures, slots)
        groups = _groups(group_rows, format)
        if groups:
            teams = groups.teams.append(teams.difference(groups.teams))
        knock_outs = fixtures.drop(group_rows.index)
        pairings, lesser = pairings_of(knock_outs, slots) if len(knock_outs) else ([], [])
        real = [each.rows.assign(_tie=each.number) for each in pairings if _has_teams(each)]
        real.append(_unlisted(results, found, group_rows, knock_outs, lesser))
        meetings = meetings_in(pd.concat(real), teams)
        if _is_a_league(pairings + lesser):
            pairings = []
        open_draw = any(slot.kind == "unknown" for each in pairings for slot in each.slots)
        if format.bracket and (open_draw or len(pairings) < len(format.bracket)):
            bracket = Bracket.of(format, meetings)
        else:
            bracket = replace(_bracket(pairings, format), meetings=meetings)
        date = knock_outs["date"].min() if len(knock_outs) else fixtures["date"].max()
        return cls(format, teams, groups, bracket, fixtures, named, date)


def _numbered(fixtures: pd.DataFrame) -> pd.DataFrame:
    """A match with no number has that of its row, or else one after all the others."""
    numbers = fixtures.reindex(columns=["number"])["number"].astype(float)
    rows = pd.Series(np.arange(1, len(fixtures) + 1), fixtures.index)
    blank = numbers.isna()
    spare = numbers.max() + blank.cumsum() if rows[blank].isin(numbers).any() else rows
    return fixtures.assign(number=numbers.fillna(spare).astype(int))


def _group_stage(fixtures: pd.DataFrame, slots: list[str]) -> pd.DataFrame:
    """The rows that are in a group, or in a regular stage that has a knock-out after it."""
    in_group, stage = text_of(fixtures, "group") != "", text_of(fixtures, "stage")
    if not in_group.any() and (stage == "playoff").any():
        in_group = (stage == "regular") & has_known_teams(fixtures, slots)
    rows = fixtures[in_group]
    if len(undecided := rows[~has_known_teams(rows, slots)]):
        raise DataError(
            f"Match {undecided['number'].iloc[0]} is in a group, but its teams are not both known. "
            "Only knock-out matches may have slots: write in the teams."
        )
    return rows


def _groups(rows: pd.DataFrame, format: Format) -> League | None:
    if rows.empty:
        return None
    if text_of(rows, "group").any() and team_groups(rows).empty:
        raise DataError(
            "A team plays in two groups. Give one stage of groups, with each team in one."
        )
    return League.of(Members(replace(format, split=()), rows.assign(_turn=0), rows[:0]))


def _has_teams(pairing: Pairing) -> bool:
    return all(slot.kind == "team" for slot in pairing.slots)


def _unlisted(
    results: pd.DataFrame,
    found: pd.Index,
    group_rows: pd.DataFrame,
    knock_outs: pd.DataFrame,
    lesser: Sequence[Pairing],
) -> pd.DataFrame:
    """The results of knock-out matches that the list still has slots for.

    They are on its dates, and of the competition in which its other matches were `found`.
    """
    same = results["competition"].isin(results.loc[found, "competition"])
    rows = results[same & has_result(results)].drop(found, errors="ignore")
    days = rows["date"].dt.normalize()
    if knock_outs.empty:
        last = group_rows["date"].max()
        return rows[(days > last) & (days <= last + _LONGEST_BRACKET)]
    dates = knock_outs["date"].dt.normalize()
    others = [row for each in lesser for row in each.rows.index]
    wanted = dates.drop(others).dropna()
    near = days.isin([*wanted, *(wanted - A_DAY), *(wanted + A_DAY)])
    near &= days.isin(wanted) | ~days.isin(dates[others])
    return rows[near & ~pair_keys(rows).isin(pair_keys(knock_outs))]


def _bracket(pairings: list[Pairing], format: Format) -> Bracket:
    if not pairings:
        raise DataError(
            "The fixtures have no knock-out rounds. Add them, with slots like 1A or W3 for teams "
            "not yet known. For a league, simulate the season."
        )
    stated = all(len(each.rows) == 1 for each in pairings)
    ties = {each.number: each.tie(format, stated) for each in pairings}
    slots = {(each.number, side): each.slots[side] for each in pairings for side in (0, 1)}
    # The user's own columns, such as covariates, go with each match.
    own = [*extra_columns(pairings[0].rows), *FACTORS]
    settings = {}
    if own := [name for name in dict.fromkeys(own) if name in pairings[0].rows]:
        settings = {each.number: each.rows[own].to_dict("records") for each in pairings}
    return Bracket(ties, slots, settings=settings)


def _is_a_league(pairings: list[Pairing]) -> bool:
    """Whether more ties follow from one than its winner and its loser can play."""
    fed = pd.Series(
        [feeder.number for each in pairings for feeder in each.feeders if _has_teams(each)]
    )
    return 2 * fed.duplicated().sum() > len(pairings)

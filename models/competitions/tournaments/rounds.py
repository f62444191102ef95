"""From the knock-out rows of a list of fixtures to a bracket's ties."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

import pandas as pd

from sportsbayes.data_io.errors import DataError

from ..formats.format import Format, Tie
from ..formats.slots import Slot, listed_slot
from ..knockouts.meetings import pair_keys
from ..matches import SIDES, text_of

_LEG = re.compile(r"(?i)[\s,(-]*\b((1st|2nd|first|second) leg|(leg|game) \d+)\)?")
_THIRD_PLACE = re.compile(r"(?i)\b(third|3rd)[ -]place|\bbronze|\bplace(ment)?\b")
_ROUND_NAMES = {2: "Final", 4: "Semi-finals", 8: "Quarter-finals"}


@dataclass(eq=False)
class Pairing:
    """The `rows` of one tie, its two `slots`, and the earlier pairings that feed it."""

    number: int
    rows: pd.DataFrame
    slots: list[Slot]
    round: str
    feeders: list[Pairing] = field(default_factory=list)

    def tie(self, format: Format, stated: bool) -> Tie:
        """As many matches as are listed, or if the format's number is `stated`, that many."""
        listed = len(self.rows)
        best_of = max(format.best_of, listed | 1 if listed > 2 else 1)
        legs = 2 if best_of == 1 and (listed == 2 or (stated and format.legs == 2)) else 1
        first = self.rows[SIDES].iloc[0]
        grounds = "".join(
            "N" if neutral else "HA"[home != first["home"]]
            for home, neutral in zip(self.rows["home"], self.rows["neutral"], strict=True)
        )
        usual = Tie("", ("", ""), best_of=best_of).where if legs == 1 else "HA"
        grounds += ("N" * len(usual) if "N" in grounds else usual)[listed:]
        venue = text_of(self.rows, "venue").iloc[0]
        teams = first["home"], first["away"]
        return Tie(self.round, teams, self.number, legs, best_of, grounds=grounds, venue=venue)  # type: ignore[arg-type]


def pairings_of(rows: pd.DataFrame, slots: Collection[str]) -> tuple[list[Pairing], list[Pairing]]:
    """The pairings that lead to the title, in order of play, and the others, as for third place.

    `rows` are numbered.
    """
    if rows["date"].notna().all():
        rows = rows.sort_values("date", kind="stable")
    rounds = text_of(rows, "round").str.replace(_LEG, "", regex=True)
    unknown = [name for name in slots if listed_slot(name).kind == "unknown"]
    alone = rows["number"].where(rows[SIDES].isin(unknown).any(axis=1), 0)
    pairings = []
    for (round, *_), part in rows.groupby([rounds, pair_keys(rows), alone], sort=False):
        names = part[SIDES].iloc[0]
        own = [listed_slot(n) if n in slots else Slot("team", names=(n,)) for n in names]
        pairings.append(Pairing(int(part["number"].iloc[0]), part, own, round))
    _link(pairings)
    main = _to_the_title(pairings)
    return _in_rounds(_with_final(main)), [each for each in pairings if each not in main]


def _link(pairings: list[Pairing]) -> None:
    """Find each pairing's feeders. A slot may name any match of a tie."""
    by_number = {int(number): each for each in pairings for number in each.rows["number"]}
    latest: dict[Slot, Pairing] = {}
    taken: set[Slot] = set()
    for pairing in pairings:
        for side, slot in enumerate(pairing.slots):
            where = f"Match {pairing.number} has {pairing.rows[SIDES[side]].iloc[0]}"
            if slot.kind == "team":
                pairing.feeders += [latest[slot]] if slot in latest else []
                latest[slot] = pairing
                continue
            if slot.matches:
                if (feeder := by_number.get(slot.number)) is None:
                    raise DataError(
                        f"{where}, but no knock-out match is number {slot.number}. Add it, or "
                        "number the matches in a column called number."
                    )
                pairing.feeders.append(feeder)
                slot = pairing.slots[side] = slot._replace(number=feeder.number)
            if slot in taken and slot.kind != "unknown" and len(slot.names) < 2:
                raise DataError(f"{where}, and so has another tie. Correct one of them.")
            taken.add(slot)


def _to_the_title(pairings: list[Pairing]) -> list[Pairing]:
    """Without the matches for lesser places: those that lead nowhere, and are played by losers."""
    kept = [each for each in pairings if not _THIRD_PLACE.search(each.round)]
    while True:
        ends = [each for each in kept if not any(each in other.feeders for other in kept)]
        lesser = [
            each
            for at, each in enumerate(ends)
            if any(slot.kind == "loser" for slot in each.slots)
            or any(each.feeders and {*each.feeders} == {*other.feeders} for other in ends[at + 1 :])
        ]
        # Of two last matches with the same feeders, one with losers in it is the lesser.
        lesser = [each for each in lesser if any(s.kind == "loser" for s in each.slots)] or lesser
        if not lesser or len(ends) == 1:
            return kept
        kept = [each for each in kept if each not in lesser]


def _with_final(pairings: list[Pairing]) -> list[Pairing]:
    """Two semi-finals can lead only to one final, whether or not it is written out."""
    rounds = list(dict.fromkeys(each.round for each in pairings))
    if len(rounds) > 1 and all(rounds):
        semis, last = ([each for each in pairings if each.round == name] for name in rounds[-2:])
        if len(semis) == 2 and all(s.kind == "unknown" for each in last for s in each.slots):
            final = last[-1]
            final.slots, final.feeders = [Slot("winner", each.number) for each in semis], semis
            return [each for each in pairings if each not in last[:-1]]
    ends = [each for each in pairings if not any(each in other.feeders for other in pairings)]
    if len(ends) != 2 or ends[0].round != ends[1].round:
        return pairings
    number, slots = max(each.number for each in pairings) + 1, [f"W{each.number}" for each in ends]
    rows = ends[1].rows[-1:].assign(home=slots[0], away=slots[1], neutral=True, venue="")
    rows = rows.assign(home_score=float("nan"), away_score=float("nan"))
    round = "Final" if ends[0].round else ""
    return [*pairings, Pairing(number, rows, [listed_slot(s) for s in slots], round, ends)]


def _in_rounds(pairings: list[Pairing]) -> list[Pairing]:
    """In order of play. Where rounds have no names, they are named by how far they are from the
    last."""
    try:
        order = list(TopologicalSorter({each: each.feeders for each in pairings}).static_order())
    except CycleError as error:
        raise DataError(
            f"Match {error.args[1][0].number} depends on its own result. Correct its slots."
        ) from None
    to_go = dict.fromkeys(order, 0)
    for pairing in reversed(order):
        for feeder in pairing.feeders:
            to_go[feeder] = max(to_go[feeder], to_go[pairing] + 1)
    if all(each.round for each in pairings):
        rounds = list(dict.fromkeys(each.round for each in pairings))
        by_round = sorted(pairings, key=lambda each: rounds.index(each.round))
        if all(f in by_round[:at] for at, each in enumerate(by_round) for f in each.feeders):
            return by_round
    else:
        ends = sum(not left for left in to_go.values())
        for pairing in pairings:
            teams = 2 * ends * 2 ** to_go[pairing]
            pairing.round = _ROUND_NAMES.get(teams, f"Round of {teams}")
    return sorted(pairings, key=lambda each: -to_go[each])

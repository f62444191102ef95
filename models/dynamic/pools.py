"""The whole of the data as its pools, each of which is a model of its own."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..competitions.matches import SIDES
from ..priors import Distribution
from .design import Design
from .inputs.partition import pool_numbers, with_newcomers
from .sport import Sport


@dataclass(frozen=True)
class Pools:
    """`members` are the designs of the pools of `whole`, the largest first."""

    whole: Design
    restored: tuple[Design, ...] = ()

    @cached_property
    def members(self) -> tuple[Design, ...]:
        from .sampler.selection import with_sport

        return self.restored or tuple(map(with_sport, self._parts))

    def to_json(self) -> str:
        """What was chosen for each pool, which a saved fit keeps."""
        return json.dumps([pool.sport._asdict() for pool in self.members])

    def as_saved(self, text: str) -> Self:
        """With the choices that `to_json` wrote."""
        pairs = zip(self._parts, json.loads(text), strict=True)
        restored = (replace(part, sport=Sport.as_saved(sport)) for part, sport in pairs)
        return replace(self, restored=tuple(restored))

    @property
    def priors(self) -> dict[str, Distribution]:
        """The prior of every hyperparameter that is learned, by its name in the model."""
        return {pool.named(name): p for pool in self.members for name, p in pool.priors.items()}

    @property
    def teams(self) -> pd.Index:
        """Every team that has played, sorted."""
        return self.whole.timeline.teams

    @cached_property
    def by_team(self) -> np.ndarray:
        """The order that puts the pools' teams, one pool after another, into that of `teams`."""
        names = np.concatenate([pool.timeline.teams for pool in self.members])
        return pd.Index(names).get_indexer(self.teams)

    @cached_property
    def as_given(self) -> np.ndarray:
        """The order that puts the pools' matches, one pool after another, into the input's."""
        return np.argsort(np.concatenate([pool.order for pool in self.members]))

    @cached_property
    def unranked(self) -> np.ndarray:
        """Why each of `teams` is left out of rankings, or "" if it is not."""
        return np.concatenate([pool.unranked for pool in self.members])[self.by_team]

    def of_fixtures(self, fixtures: pd.DataFrame) -> np.ndarray:
        """Each (fixture, side)'s place in `members`."""
        sizes = [len(pool.timeline.teams) for pool in self.members]
        of_team = np.append(np.arange(len(sizes)).repeat(sizes)[self.by_team], -1)
        teams = np.column_stack([self.teams.get_indexer(fixtures[side]) for side in SIDES])
        usual = np.zeros(len(fixtures), int)
        for number, pool in enumerate(self.members):
            usual[fixtures["competition"].isin(pool.timeline.competitions)] = number
        return with_newcomers(of_team[teams], usual)

    @cached_property
    def _parts(self) -> list[Design]:
        numbers = pool_numbers(self.whole.timeline, self.whole.scores, self.whole.apart)
        if not numbers.any():
            return [self.whole]
        return [
            replace(self.whole.only(np.flatnonzero(numbers == number)), number=number + 1)
            for number in range(numbers.max() + 1)
        ]

"""The paper's own Gibbs sampler, one PyMC step for each of its blocks.

The steps share the partition of the goals, which is no variable of the model. They are exact only
in the order given: alpha and mu are drawn with the terms integrated out, so the terms must follow.
"""

import math

import numpy as np
import pymc as pm
from pymc.step_methods import BlockedStep

from ...graph.record import record_of
from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.prior_density import SD
from ...sampling.steps.step import Move, Point, Stats, Step
from ..design import Design
from .density import log_hyperprior
from .target import Cells, Layout, starting_state, target_of

_PROPOSALS = 4


def classic_steps(model: pm.Model) -> list[BlockedStep]:
    """Partition the goals, then draw each population's alpha and mu, then each kind of term."""
    record = record_of(model)
    assert record
    design = record.design
    partition = PartitionStep(design, model)
    steps: list[BlockedStep] = [partition]
    for index, population in enumerate(design.populations):
        if learnt := [name for name in population.hyperpriors if name in design.free]:
            steps.append(HyperStep(partition, index, learnt, model))
    return steps + [TermStep(partition, k // 2, name, model) for k, name in enumerate(design.terms)]


@kernel
def partition_goals(cells: Cells, terms: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each goal to a term of its rate, in proportion. Returns each term's goals."""
    parts, part_goals = np.zeros(cells.parts), np.zeros(cells.parts, np.int64)
    for e in range(len(cells.part)):
        parts[cells.part[e]] += terms[cells.term[e]]
    for c in range(len(cells.first)):
        first, second, count = cells.first[c], cells.second[c], int(cells.count[c])
        taken = _binomial(count, parts[first] / (parts[first] + parts[second]), rng)
        part_goals[first] += taken
        part_goals[second] += count - taken
    goals = np.zeros(len(terms))
    for e in range(len(cells.part)):
        part, term = cells.part[e], cells.term[e]
        last = e + 1 == len(cells.part) or cells.part[e + 1] != part
        taken = _binomial(part_goals[part], 1.0 if last else terms[term] / parts[part], rng)
        goals[term] += taken
        part_goals[part] -= taken
        parts[part] -= terms[term]
    return goals


@kernel
def _binomial(trials: int, chance: float, rng: np.random.Generator) -> int:
    # Goals are few, and this compiles in a fraction of the time that numba's own sampler takes.
    successes = 0
    for _ in range(trials):
        successes += rng.random() < chance
    return successes


@kernel
def log_marginal(
    hypers: np.ndarray, prior: np.ndarray, goals: np.ndarray, games: np.ndarray
) -> float:
    """The density of log alpha and log mu given the partition, which is negative binomial."""
    alpha, rate = math.exp(hypers[0]), math.exp(hypers[0] - hypers[1])
    result = len(goals) * (alpha * math.log(rate) - math.lgamma(alpha))
    for i in range(len(goals)):
        result += math.lgamma(alpha + goals[i]) - (alpha + goals[i]) * math.log(rate + games[i])
    return result + log_hyperprior(prior, hypers)


@kernel
def move_hypers(
    hypers: np.ndarray,
    prior: np.ndarray,
    goals: np.ndarray,
    games: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """Random walks on log alpha and log mu in turn, written to `hypers`. Returns acceptance."""
    current, accepted, tried = log_marginal(hypers, prior, goals, games), 0, 0
    for turn in range(2 * _PROPOSALS):
        h = turn % 2
        if prior[h, SD] == 0:
            continue
        # Neither spread depends on the parameter that it moves, so the walk is symmetric.
        mu_variance = 1 / (goals.sum() + 1) + math.exp(-hypers[0]) / len(goals)
        spread = min(math.sqrt(mu_variance if h else 8 / len(goals)), prior[h, SD])
        old = hypers[h]
        hypers[h] += 2.4 * spread * rng.standard_normal()
        proposed = log_marginal(hypers, prior, goals, games)
        tried += 1
        if proposed - current > -rng.standard_exponential():
            current, accepted = proposed, accepted + 1
        else:
            hypers[h] = old
    return accepted / tried


class PartitionStep(Step):
    """Steps 0 to 2: the starting values, and each term's share of the goals."""

    block = "partition"

    def __init__(self, design: Design, model: pm.Model) -> None:
        super().__init__(model, {}, [])
        self.design, self.target, self.layout = design, target_of(design)[0], Layout(design)
        cells = self.target.cells
        ends, exposures = np.append(cells.first, cells.second), np.tile(cells.exposure, 2)
        by_part = np.bincount(ends, exposures, cells.parts)
        self.games = np.bincount(cells.term, by_part[cells.part], self.layout.terms)

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self._starting = self.tune

    def step(self, point: Point) -> tuple[Point, list[Stats]]:
        if self._starting:
            point = point | self.layout.point(starting_state(self.design, self.rng))
            self._starting = False
        self.state = self.layout.state(point)
        terms = np.exp(self.state[: self.layout.terms])
        self.goals = partition_goals(self.target.cells, terms, self.rng)
        return point, [{}]

    def hypers(self, population: int) -> np.ndarray:
        """A view of a population's log alpha and log mu in this sweep."""
        return self.state[self.layout.terms + 2 * population :][:2]


class HyperStep(Step):
    """Step 3: a population's alpha and mu, given the partition."""

    def __init__(
        self, partition: PartitionStep, population: int, names: list[str], model: pm.Model
    ) -> None:
        self.block = "_".join(names)
        self._stat = f"accept_{self.block}"
        move = Move("HyperStep", "a random walk, with the terms integrated out", self._stat)
        super().__init__(model, dict.fromkeys(names, move), [self._stat])
        self._partition, self._population, self._names = partition, population, names

    def step(self, point: Point) -> tuple[Point, list[Stats]]:
        shared, index = self._partition, self._population
        prior = shared.target.prior[2 * index :][:2]
        size = 2 * len(shared.target.group)
        goals, games = (values.reshape(-1, size)[index] for values in (shared.goals, shared.games))
        accepted = move_hypers(shared.hypers(index), prior, goals, games, self.rng)
        places = shared.layout.places
        moved = {f"{name}_log__": np.array(shared.state[places[name]]) for name in self._names}
        return point | moved, [{self._stat: accepted}]


class TermStep(Step):
    """Step 4: one kind of term, each from Gamma(alpha + its goals, alpha / mu + its games)."""

    def __init__(
        self, partition: PartitionStep, population: int, name: str, model: pm.Model
    ) -> None:
        self.block, move = name, Move("TermStep", "its exact gamma conditional", f"accept_{name}")
        super().__init__(model, {name: move}, [move.stat])
        self._partition, self._population, self._name = partition, population, name

    def step(self, point: Point) -> tuple[Point, list[Stats]]:
        shared = self._partition
        alpha, mu = np.exp(shared.hypers(self._population))
        place = shared.layout.places[self._name]
        shape, rate = alpha + shared.goals[place], alpha / mu + shared.games[place]
        # By way of a larger shape, because a gamma draw with a tiny one underflows.
        logs = np.log(self.rng.standard_gamma(shape + 1) / rate)
        logs -= self.rng.standard_exponential(len(shape)) / shape
        return point | {f"{self._name}_log__": logs}, [{f"accept_{self._name}": 1.0}]

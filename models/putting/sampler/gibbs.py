"""The tuned sampler as PyMC steps: one for each block, or one for them all."""

import numpy as np
import pymc as pm
from pymc.step_methods import BlockedStep

from ...graph.evaluation import starting_point
from ...graph.record import known_terms, record_of
from ...sampling.prior_density import SD, within_support
from ...sampling.runs import one_blas_thread
from ...sampling.step import KernelStep, Move, Point
from .layout import THETA, Block, Layout
from .problem import SetUp, set_up
from .state import FIRST_EFFECT, Tuning
from .sweep import run_sweeps

_TARGET_ACCEPTANCE = 0.6
_ADAPTATION_WINDOW = 10
_CENTRE_GAIN = 0.5
_NUMBERS_PER_BATCH = 100_000


def gibbs_steps(model: pm.Model, fused: bool) -> list[BlockedStep]:
    """Steps for the terms of `model` that the kernels are known to compute."""
    record, known = record_of(model), known_terms(model)
    assert record
    layout = Layout(model, record, known)
    offset = np.zeros(len(record.rows))
    if known.offset is not None:
        offset = layout.read(starting_point(model))[1]
    with one_blas_thread():
        shared = set_up(record.options, record.design, offset, known.terms)
    layout.blank[: len(shared.mode)] = shared.mode
    groups = [layout.blocks()] if fused else [[block] for block in layout.blocks()]
    return [PuttingGibbs(model, layout, shared, blocks) for blocks in groups]


class PuttingGibbs(KernelStep):
    """Metropolis-within-Gibbs over `blocks`, given everything else."""

    name = "putting_gibbs"

    def __init__(self, model: pm.Model, layout: Layout, shared: SetUp, blocks: list[Block]) -> None:
        moves = {
            name: Move(f"PuttingGibbs: {block.name}", block.proposal, f"accept_{block.name}")
            for block in blocks
            for name in block.variables
        }
        super().__init__(model, moves, {f"accept_{block.name}": block.position for block in blocks})
        self.block = ", ".join(block.name for block in blocks)
        self.layout = layout
        self._changed = list({*moves, *(name for block in blocks for name in block.carried)})
        self._positions = [block.position for block in blocks]
        in_theta = np.zeros(len(shared.mode), bool)
        for name in moves.keys() & THETA:
            in_theta[layout.at[name]] = True
        self.problem = shared.moving(in_theta, "curve_level" in self._changed)

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        centre = self.layout.view(np.zeros(len(self.layout.blank)))
        steps = np.zeros(FIRST_EFFECT + 2 * len(centre.scales))
        steps[self._positions] = 1
        self.tuning, putts = Tuning(steps, centre), self.problem.putts
        # `advance` writes to the offset, and chains may run at once.
        self.problem = self.problem._replace(putts=putts._replace(offset=putts.offset.copy()))

    def batch_size(self) -> int:
        longest = max(_ADAPTATION_WINDOW, _NUMBERS_PER_BATCH // len(self.layout.blank))
        return _ADAPTATION_WINDOW if self.tune else longest

    def disperse(self) -> Point:
        layout, (priors, root, _) = self.layout, self.problem.curve
        flat = layout.blank.copy()
        theta = layout.blank[: len(priors)] + self.rng.normal(0, 2, len(root)) @ root
        flat[: len(priors)] = list(map(within_support, priors, theta))
        for name, prior in layout.scale_priors.items():
            if name in self.moves:
                logs = np.log(flat[layout.at[name]])
                logs += self.rng.uniform(-1, 1, len(logs)) * min(1, 2 * prior[SD])
                flat[layout.at[name]] = np.exp([within_support(prior, each) for each in logs])
        return {key: rows[0] for key, rows in layout.points(flat[None], list(self.moves)).items()}

    def advance(self, point: Point, draws: int) -> tuple[np.ndarray, np.ndarray]:
        state, offset = self.layout.read(point)
        self.problem.putts.offset[:] = offset
        states, accepted = run_sweeps(self.rng, self.problem, state, self.tuning, draws, self.thin)
        return states, accepted / self.thin

    def points(self, states: np.ndarray) -> Point:
        return self.layout.points(states, self._changed)

    def adapt(self, states: np.ndarray, rates: np.ndarray) -> None:
        steps, centre = self.tuning
        steps[:] = np.minimum(steps * np.exp(2 * (rates.mean(axis=0) - _TARGET_ACCEPTANCE)), 1)
        centre.flat[:] += _CENTRE_GAIN * (states.mean(axis=0) - centre.flat)

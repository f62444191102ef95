"""What one chain of the tuned sampler does, with or without PyMC: start, sweep and adapt."""

import numpy as np

from ...sampling.kernels.prior_density import SD, within_support
from ...sampling.steps.moves import Move
from .guide import first_guide, learned_guide
from .layout import THETA, Block, Layout
from .problem import SetUp
from .state import CURVE, FIRST_EFFECT, GUIDE_SD, Tuning
from .sweep import run_sweeps

ADAPTATION_WINDOW = 10
_TARGET_ACCEPTANCE, _HAMILTONIAN_ACCEPTANCE = 0.6, 0.85
_CENTRE_GAIN = 0.5
_NUMBERS_PER_BATCH, _LEAST_BATCH = 100_000, 5


class Sweeper:
    """Metropolis-within-Gibbs over `blocks`, given everything else. Each chain has a copy."""

    def __init__(self, layout: Layout, shared: SetUp, blocks: list[Block]) -> None:
        self.layout, self._make_ready = layout, shared.make_ready
        self.moves = {
            name: Move(f"PuttingGibbs: {block.name}", block.proposal, f"accept_{block.name}")
            for block in blocks
            for name in block.variables
        }
        self.columns = {f"accept_{block.name}": block.position for block in blocks}
        self.changed = list({*self.moves, *(name for block in blocks for name in block.carried)})
        self.batch_size = max(_LEAST_BATCH, _NUMBERS_PER_BATCH // len(layout.blank))
        self._mode, in_theta = shared.mode, np.zeros(len(shared.mode), bool)
        for name in self.moves.keys() & THETA:
            in_theta[layout.at[name]] = True
        self.problem = shared.moving(in_theta, "curve_level" in self.changed)
        self.blank = np.append(shared.mode, layout.blank[len(shared.mode) :])

    def begin(self, rng: np.random.Generator) -> None:
        """Forget all tuning, and share with other chains only what none of them writes to."""
        centre = self.layout.view(np.zeros(len(self.blank)))
        steps = np.zeros(FIRST_EFFECT + 2 * len(centre.scales))
        steps[list(self.columns.values())] = 1
        putts, field = self.problem.putts, self.problem.field
        self.tuning = Tuning(steps, centre, first_guide(field), np.zeros(field.nodes.size))
        self.problem = self.problem._replace(putts=putts._replace(offset=putts.offset.copy()))
        self._rng, self._scales_seen = rng, np.empty((2, 0))

    def disperse(self) -> np.ndarray:
        """A random state, so that R-hat compares chains from different places."""
        layout, (priors, root, _), flat = self.layout, self.problem.curve, self.blank.copy()
        theta = self._mode + self._rng.normal(0, 2, len(root)) @ root
        flat[: len(priors)] = list(map(within_support, priors, theta))
        for name, prior in layout.scale_priors.items():
            if name in self.moves:
                logs = np.log(flat[layout.at[name]])
                sd = (name == "delta" and self.tuning.guide[GUIDE_SD]) or prior[SD]
                logs += self._rng.uniform(-1, 1, len(logs)) * min(1, 2 * sd)
                flat[layout.at[name]] = np.exp([within_support(prior, each) for each in logs])
        return flat

    def advance(self, flat: np.ndarray, draws: int, thin: int) -> tuple[np.ndarray, np.ndarray]:
        """The state and each block's rate of acceptance, a row for each draw made from `flat`."""
        rng, tuning, field = self._rng, self.tuning, self.problem.field
        start = rng.bit_generator.state
        while True:
            state = self.layout.view(flat.copy())
            if not field.ready.all():
                tuning.wanted[field.nodes.nearest(state.delta)] = 1
                self._make_ready(np.flatnonzero(tuning.wanted))
            tuning.wanted[:] = 0
            states, accepted = run_sweeps(rng, self.problem, state, tuning, draws, thin)
            if not tuning.wanted.any():
                return states, accepted / thin
            # The same random numbers again, so that the draws do not depend on what was ready.
            rng.bit_generator.state = start

    def adapt(self, states: np.ndarray, rates: np.ndarray) -> None:
        """Learn from one window of tuning."""
        steps, centre, guide, _ = self.tuning
        targets = np.full(len(steps), _TARGET_ACCEPTANCE)
        targets[CURVE] = _HAMILTONIAN_ACCEPTANCE
        steps[:] = np.minimum(steps * np.exp(2 * (rates.mean(axis=0) - targets)), 1)
        centre.flat[:] += _CENTRE_GAIN * (states.mean(axis=0) - centre.flat)
        if guide[GUIDE_SD]:
            seen = [self.layout.held(states, name) for name in ("sigma", "delta")]
            self._scales_seen = np.hstack([self._scales_seen, np.reshape(seen, (2, -1))])
            guide[:] = learned_guide(self.problem.field, *self._scales_seen)

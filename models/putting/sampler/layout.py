"""Where each of the model's variables lies in the kernels' state, and the blocks that move them."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ...covariates import EFFECT
from ...sampling.kernels.kernel_priors import kernel_prior
from ...sampling.kernels.prior_density import MEAN
from ..curve import LearnedCurve
from ..design import Design
from ..options import PuttingOptions
from ..terms import FIELD
from .state import CURVE, DELTA, FIRST_EFFECT, LAMBDA, SIGMA, State

THETA = ("curve_level", "curve_rise", "nu", EFFECT)
# The kernels hold these as logarithms, and other positive variables as they are.
LOGGED = ("curve_rise", "nu")
_HAMILTONIAN = "a short Hamiltonian path"
_PCN = "pCN about a Gaussian approximation"


class Block(NamedTuple):
    """Variables that move together, by the kernels' block at `position`, and those taken along."""

    name: str
    position: int
    variables: tuple[str, ...]
    proposal: str
    carried: tuple[str, ...] = ()


class Layout:
    """The kernels' state as one array, with a place `at` each variable that a model can have."""

    def __init__(self, spec: PuttingOptions, design: Design) -> None:
        self._effects = [term for term in design.terms if term.is_effect]
        self.dims: dict[str, tuple[str, ...]] = dict(
            zip(THETA, [(), ("segment",), (), ("covariate",)], strict=True)
        )
        self.dims |= {term.name: term.dims for term in self._effects}
        self.dims |= {str(term.scale): () for term in self._effects}
        pair = () if spec.pooled else ("green",)
        self.dims |= {FIELD: ("ball",), "sigma": pair, "delta": pair}
        coords = design.coords(spec)
        self.shapes = {name: [len(coords[dim]) for dim in dims] for name, dims in self.dims.items()}
        sizes = {name: math.prod(shape) for name, shape in self.shapes.items()}
        sizes |= {} if spec.sigma else dict.fromkeys([FIELD, "sigma", "delta"], 0)
        stops = np.cumsum(list(sizes.values()))
        self.at = {
            name: slice(stop - sizes[name], stop) for name, stop in zip(sizes, stops, strict=True)
        }
        self._parts = stops[len(THETA) - 1], self.at[FIELD].start - len(self._effects)

        priors = {term.scale: term.prior for term in design.terms if term.scale}
        priors |= {"delta": spec.delta} if spec.sigma else {}
        self.scale_priors = {name: kernel_prior(prior) for name, prior in priors.items()}
        # What the state holds where the model has a number, and no variable.
        self.blank = np.zeros(stops[-1])
        for name, prior in self.scale_priors.items():
            self.blank[self.at[name]] = math.exp(prior[MEAN])

        priors |= {"nu": spec.nu} | ({EFFECT: spec.covariate_prior} if spec.covariates else {})
        # The stock model's free variables.
        self.free = [
            *THETA[:2] * isinstance(spec.curve, LearnedCurve),
            *(term.name for term in design.terms if term.scale),
            *(name for name, prior in priors.items() if not isinstance(prior, float)),
        ]

    def blocks(self, ours: Collection[str]) -> list[Block]:
        """Those of the variables that kernels move, in the order of a sweep."""
        level = ("curve_level",)
        every = [
            Block("curve", CURVE, THETA[:3], _HAMILTONIAN),
            Block("covariates", CURVE, THETA[3:], _HAMILTONIAN),
        ]
        for kind, term in enumerate(self._effects):
            at, scale = FIRST_EFFECT + 2 * kind, str(term.scale)
            every += [
                Block(term.block, at, (term.name,), _PCN, () if term.stretches else level),
                Block(
                    scale,
                    at + 1,
                    (scale,),
                    f"delayed acceptance, taking {term.name} along",
                    (term.name,),
                ),
            ]
        every += [
            Block("lambda", LAMBDA, (FIELD,), f"{_PCN}, green by green", level),
            Block(
                "sigma", SIGMA, ("sigma",), "delayed acceptance, taking the field along", (FIELD,)
            ),
            Block(
                "delta",
                DELTA,
                ("delta",),
                "a step under its prior, taking the field along",
                (FIELD,),
            ),
        ]

        def only_ours(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(name for name in names if name in ours)

        return [
            block._replace(variables=variables, carried=only_ours(block.carried))
            for block in every
            if (variables := only_ours(block.variables))
        ]

    def view(self, flat: np.ndarray) -> State:
        at, (effects, scales) = self.at, self._parts
        return State(
            flat=flat,
            theta=flat[:effects],
            effects=flat[effects:scales],
            scales=flat[scales : at[FIELD].start],
            field=flat[at[FIELD]],
            sigma=flat[at["sigma"]],
            delta=flat[at["delta"]],
        )

    def held(self, states: np.ndarray, name: str) -> np.ndarray:
        """A variable in each row of `states`, on the scale that the kernels hold it."""
        return states[:, self.at[name]].reshape(len(states), *self.shapes[name])

"""Where each of the model's variables lies in the kernels' state, and the blocks that move them."""

import math
from typing import NamedTuple

import numpy as np
import pymc as pm

from ...covariates import EFFECT
from ...graph.evaluation import at_point
from ...graph.record import Known, Record
from ...sampling.kernel_priors import kernel_prior
from ...sampling.prior_density import MEAN
from ...sampling.step import Point
from ...sampling.trace import value_shapes
from ..terms import FIELD
from .problem import kernel_order
from .state import CURVE, DELTA, FIRST_EFFECT, LAMBDA, SIGMA, State

THETA = ("curve_level", "curve_rise", "nu", EFFECT)
# The kernels hold these as logarithms, and other positive variables as they are.
_LOGGED = ("curve_rise", "nu")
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
    """Converts between PyMC's points and the kernels' states.

    A variable that kernels move is read straight from a point. The rest of the state, and the
    offset, come from the model's own graph.
    """

    def __init__(self, model: pm.Model, record: Record, known: Known) -> None:
        spec, design = record.options, record.design
        self._effects = [term for term in design.terms if term.is_effect]
        self.order = kernel_order(design)
        self.ours = [rv.name for term in sorted(known.terms) for rv in record.terms[term]]
        pairs = (1 if spec.pooled else len(design.greens)) * bool(spec.sigma)
        sizes = dict(zip(THETA, (1, len(spec.curve.rises), 1, len(spec.covariates)), strict=True))
        for term in self._effects:
            sizes[term.name] = math.prod(len(model.coords[dim]) for dim in term.dims)
        sizes |= {str(term.scale): 1 for term in self._effects}
        sizes |= {FIELD: len(design.balls) * bool(spec.sigma), "sigma": pairs, "delta": pairs}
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

        shapes = value_shapes(model)
        self._keys = {name: model.rvs_to_values[model[name]].name for name in self.ours}
        self._shapes = {name: shapes[name] for name in self.ours}
        self._given = [name for name in sizes if name in record.declared and name not in self.ours]
        outputs = [record.declared[name] for name in self._given]
        self._has_offset = known.offset is not None
        outputs += [known.offset] * self._has_offset
        self._from_graph = at_point(model, outputs) if outputs else None

    def blocks(self) -> list[Block]:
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
        kept = (
            block._replace(
                variables=self._only_ours(block.variables), carried=self._only_ours(block.carried)
            )
            for block in every
        )
        return [block for block in kept if block.variables]

    def _only_ours(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name in self.ours)

    def read(self, point: Point) -> tuple[State, np.ndarray]:
        """The state at `point`, and each putt's offset."""
        flat, given = self.blank.copy(), self._from_graph(point) if self._from_graph else []
        for name, key in self._keys.items():
            flat[self.at[name]] = np.ravel(
                np.exp(point[key]) if name in self.scale_priors else point[key]
            )
        for name, value in zip(self._given, given, strict=False):
            flat[self.at[name]] = np.ravel(np.log(value) if name in _LOGGED else value)
        offset = given[-1][self.order] if self._has_offset else np.zeros(len(self.order))
        return self.view(flat), offset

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

    def points(self, states: np.ndarray, names: list[str]) -> Point:
        """The variables `names` in each row of `states`, on PyMC's scales."""
        points = {}
        for name in names:
            values = states[:, self.at[name]].reshape(len(states), *self._shapes[name])
            points[self._keys[name]] = np.log(values) if name in self.scale_priors else values
        return points

"""The terms of the log rate, and their sum, for PyTensor variables and NumPy draws alike."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..priors import Distribution

FIELD = "field"


class Loading(NamedTuple):
    """A putt takes from a term the sum, over layers, of `weight` times its value at `member`.

    Both are (layer, putt). No two members of one layer share a putt, so they can move together.
    """

    member: np.ndarray
    weight: np.ndarray

    @classmethod
    def one_each(cls, member: np.ndarray) -> Self:
        """Each putt takes one value, or none where `member` is negative."""
        return cls(np.maximum(member, 0)[None], 1.0 * (member >= 0)[None])

    @classmethod
    def columns(cls, values: np.ndarray) -> Self:
        """Each putt takes every value, times its own entry in `values`, (putt, member)."""
        return cls(np.indices(values.T.shape)[0], values.T)

    def of(self, putts: np.ndarray) -> Self:
        return type(self)(self.member[:, putts], self.weight[:, putts])

    def apply(self, values: Any) -> Any:
        """(..., putt), from flattened `values` on the last axis."""
        total = None
        for member, weight in zip(*self, strict=True):
            taken = values.take(member, axis=-1)
            taken = taken if (weight == 1).all() else taken * weight
            total = taken if total is None else total + taken
        return total


@dataclass(frozen=True)
class Term:
    """A variable of the model, and how it reaches each putt.

    With a `scale`, its values are normal about 0, and `prior` is that of their sd, the variable
    of that name. Otherwise `prior` is their own.
    """

    name: str
    block: str
    dims: tuple[str, ...]
    scale: str | None
    prior: Distribution | float
    loading: Loading
    # Whether it stretches a putt's distance, where the others add to its log rate.
    stretches: bool

    @property
    def is_effect(self) -> bool:
        """Whether its values are independent given their scale."""
        return self.scale is not None and self.name != FIELD


def log_rate(curve: Callable[[Any], Any], terms: Iterable[Term], taken: Mapping[str, Any]) -> Any:
    """g(r (1 + the stretching terms)) + the others. `curve(stretch)` is g(r (1 + stretch)), and
    `taken` has what each putt takes from each term that counts."""
    present = [term for term in terms if term.name in taken]
    total = curve(sum(taken[term.name] for term in present if term.stretches))
    return sum((taken[term.name] for term in present if not term.stretches), start=total)

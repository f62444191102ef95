"""The count distribution that every model here uses."""

from numbers import Integral
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pymc.distributions.distribution import Discrete, SymbolicRandomVariable, _support_point
from pymc.distributions.moments.means import _mean
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.logprob.abstract import _logcdf, _logprob
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.utils import normalize_size_param

from sportsbayes.data_io.errors import InputError


def _log_weight(count: Any, mu: Any, nu: Any) -> TensorVariable:
    return pt.switch(pt.eq(count, 0), 0.0, count * pt.log(mu)) - nu * pt.gammaln(count + 1.0)


def _log_weights(mu: Any, nu: Any, upper: int) -> TensorVariable:
    """The weight of each count from 0 to `upper`, along a new last axis."""
    return _log_weight(np.arange(upper + 1.0), mu[..., None], nu[..., None])


def _log_sum(log_weights: TensorVariable) -> TensorVariable:
    # Shifted here and not by a rewrite, so that it is stable in every compilation mode.
    largest = log_weights.max(axis=-1)
    return largest + pt.log(pt.exp(log_weights - largest[..., None]).sum(axis=-1))


def _probabilities(mu: Any, nu: Any, upper: int) -> TensorVariable:
    return pt.special.softmax(_log_weights(mu, nu, upper), axis=-1)


def _expectation(mu: Any, nu: Any, upper: int | None) -> TensorVariable:
    if upper is None:
        return mu
    return (_probabilities(mu, nu, upper) * np.arange(upper + 1.0)).sum(axis=-1)


def _poisson_logcdf(count: Any, mu: Any) -> TensorVariable:
    cdf = pt.gammaincc(count + 1.0, mu)
    # Where that underflows, the terms below `count` shrink almost geometrically.
    far_tail = _log_weight(count, mu, 1) - mu - pt.log1p(-pt.minimum(count / mu, 1 - 1e-12))
    return pt.switch(cdf > 1e-300, pt.log(pt.maximum(cdf, 1e-300)), far_tail)


def _checked(log_probability: Any, mu: Any, nu: Any) -> TensorVariable:
    return check_parameters(log_probability, mu >= 0, nu >= 0, msg="mu >= 0, nu >= 0")


class TruncatedPoissonRV(SymbolicRandomVariable):
    name = "truncated_poisson"
    extended_signature = "[rng],[size],(),()->[rng],()"
    _print_name = ("TruncatedPoisson", "\\operatorname{TruncatedPoisson}")

    def __init__(self, *args: Any, upper: int | None, **kwargs: Any) -> None:
        self.upper = upper
        super().__init__(*args, **kwargs)

    @classmethod
    def rv_op(
        cls, mu: Any, nu: Any, *, upper: int | None, size: Any = None, rng: Any = None
    ) -> TensorVariable:
        inputs = [normalize_rng_param(rng), normalize_size_param(size), mu, nu]
        # On stand-ins, so that the op does not walk the whole graph of its parameters.
        rng, size, mu, nu = inner = [variable.type() for variable in inputs]
        if rv_size_is_none(size):
            size = implicit_size_from_params(mu, nu, ndims_params=cls.ndims_params)
        if upper is None:
            outputs = pt.random.poisson(mu, size=size, rng=rng, return_next_rng=True)
        else:
            chances = _probabilities(mu, nu, upper)
            outputs = pt.random.categorical(chances, size=size, rng=rng, return_next_rng=True)
        return cls(inputs=inner, outputs=list(outputs), upper=upper)(*inputs)

    def rebuild_rv(self, *args: Any, **kwargs: Any) -> TensorVariable:
        return self.rv_op(*args, upper=self.upper, **kwargs)


class TruncatedPoisson(Discrete):
    """Counts from 0 to `upper`, with P(k) proportional to `mu`**k / (k!)**`nu`.

    `nu` = 1 is the Poisson distribution, cut off above `upper` if that is given. A larger `nu`
    makes the counts less variable, as in the Conway-Maxwell distribution, and needs `upper`.
    """

    rv_type = TruncatedPoissonRV
    rv_op = TruncatedPoissonRV.rv_op

    @classmethod
    def dist(cls, mu: Any, upper: int | None = None, nu: Any = 1, **kwargs: Any) -> TensorVariable:
        return super().dist(_parameters(mu, upper, nu), upper=upper, **kwargs)

    @staticmethod
    def mean(mu: Any, upper: int | None = None, nu: Any = 1) -> TensorVariable:
        """The expected count."""
        mu, nu = _parameters(mu, upper, nu)
        return _expectation(mu, nu, upper)


def _parameters(mu: Any, upper: int | None, nu: Any) -> list[TensorVariable]:
    if upper is None and (isinstance(nu, TensorVariable) or np.any(np.not_equal(nu, 1))):
        raise InputError("A nu other than 1 needs an upper bound: pass upper.")
    if upper is not None and not (isinstance(upper, Integral) and upper >= 0):
        raise InputError(f"upper must be a whole number from 0, not {upper!r}.")
    return [pt.as_tensor(parameter).astype("float64") for parameter in (mu, nu)]


@_logprob.register(TruncatedPoissonRV)
def _logp(op: Any, values: Any, rng: Any, size: Any, mu: Any, nu: Any, **_: Any) -> Any:
    count = values[0].astype("float64")
    possible = (count >= 0) & pt.eq(count, pt.floor(count))
    if op.upper is None:
        log_total = mu
    else:
        log_total = _log_sum(_log_weights(mu, nu, op.upper))
        possible &= count <= op.upper
    logp = _log_weight(pt.maximum(count, 0), mu, nu) - log_total
    return _checked(pt.switch(possible, logp, -np.inf), mu, nu)


@_logcdf.register(TruncatedPoissonRV)
def _log_cdf(op: Any, value: Any, rng: Any, size: Any, mu: Any, nu: Any, **_: Any) -> Any:
    count = pt.floor(pt.maximum(value.astype("float64"), 0))
    if op.upper is None:
        logcdf = _poisson_logcdf(count, mu)
    else:
        weights = _log_weights(mu, nu, op.upper)
        below = pt.switch(np.arange(op.upper + 1) <= count[..., None], weights, -np.inf)
        logcdf = _log_sum(below) - _log_sum(weights)
    return _checked(pt.switch(value < 0, -np.inf, logcdf), mu, nu)


@_mean.register(TruncatedPoissonRV)
def _broadcast_mean(op: Any, rv: Any, rng: Any, size: Any, mu: Any, nu: Any) -> Any:
    mean = _expectation(mu, nu, op.upper)
    return mean if rv_size_is_none(size) else pt.full(size, mean)


@_support_point.register(TruncatedPoissonRV)
def _start(op: Any, *inputs: Any) -> Any:
    return pt.round(_broadcast_mean(op, *inputs))

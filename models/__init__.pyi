from .fit import Fit as Fit
from .priors import HalfNormal as HalfNormal
from .priors import LogNormal as LogNormal
from .spec import Spec as Spec
from .storage import load as load
from .truncated_poisson import TruncatedPoisson as TruncatedPoisson

"""We build on these private parts of numba and PyMC. Most would go without any error."""

import inspect

import numpy as np
import pymc as pm
from numba.core import event
from numba.core.caching import IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from pymc.backends.ndarray import NDArray
from pymc.model.core import ValueGradFunction

from sportsbayes.models.sampling.kernels import caching, compiling, linking, vector_math


def test_numba_still_has_what_our_kernels_override():
    for method in ("_optimize_functions", "_optimize_final_module", "_finalize_final_module"):
        assert callable(getattr(JITCodeLibrary, method))
    assert callable(Compiler.define_pipelines)
    assert "self._source_stamp" in inspect.getsource(IndexDataCacheFile._load_index)
    assert isinstance(vector_math.exp._cache._cache_file, IndexDataCacheFile)


def test_a_kernel_is_sealed_once_with_its_callees_and_announces_its_compiling(monkeypatch):
    sealed, seal = [], linking._SealedLibrary._optimize_final_module
    monkeypatch.setattr(
        linking._SealedLibrary, "_optimize_final_module", lambda self: sealed.append(seal(self))
    )
    kernels = {}
    exec("def double(x): return 2 * x\ndef quadruple(x): return double(double(x))", kernels)
    for name in ("double", "quadruple"):
        kernels[name] = compiling._Kernel(
            kernels[name], {}, dict(compiling._OPTIONS), linking.SealingCompiler
        )
    with (
        event.install_recorder("numba:run_pass") as passes,
        event.install_recorder("numba:compile") as starts,
    ):
        assert kernels["quadruple"](2.0) == 8
    assert len(sealed) == 1 and passes.buffer and starts.buffer
    assert kernels["double"](2.0) == 4 and len(sealed) == 2


def test_a_kernels_cache_follows_its_imports_into_other_folders(tmp_path):
    def digest(constant):
        (tmp_path / "shared").mkdir(exist_ok=True)
        (tmp_path / "family/sampler").mkdir(parents=True, exist_ok=True)
        (tmp_path / "shared/constants.py").write_text(f"RATE = {constant}")
        (tmp_path / "family/state.py").write_text("from ..shared import constants")
        (tmp_path / "family/sampler/move.py").write_text("from ..state import constants")
        return caching.digest.__wrapped__(tmp_path / "family/sampler/move.py")

    assert digest(1) == digest(1) != digest(2)


def test_pymc_still_has_what_our_steps_and_trace_use():
    def parameters(function):
        return inspect.signature(function).parameters.keys()

    assert {"fn", "var_shapes", "var_dtypes"} <= parameters(pm.backends.base.BaseTrace.__init__)
    assert "self.samples" in inspect.getsource(NDArray.setup)
    assert list(parameters(pm.step_methods.BlockedStep.setup_chain)) == [
        "self",
        "rng",
        "tune",
        "draws",
    ]
    assert {"ravel_inputs", "initial_point"} <= parameters(ValueGradFunction.__init__)
    assert "logp_dlogp_func" in parameters(pm.step_methods.arraystep.GradientSharedStep.__init__)
    with pm.Model() as model:
        seen = pm.Poisson("seen", pm.HalfNormal("rate"), observed=[1, 2])
    assert np.array_equal(model.rvs_to_values[seen].data, [1, 2])
    assert model.rvs_to_transforms[model["rate"]].name == "log"

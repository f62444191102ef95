import gc
import os
import signal
from pathlib import Path

import pytest
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen

# Compiling PyTensor's graphs is much of the tests' time, and collecting garbage much of that.
gc.set_threshold(100_000, 5, 5)
os.environ.setdefault(
    "PYTENSOR_FLAGS", f"base_compiledir={Path(__file__).parents[1] / '.pytest_cache/pytensor'}"
)


class _LightlyOptimised(JITCodeLibrary):
    """For PyTensor's graphs, which here take longer to compile than to run. Kernels have their
    own class of library, and are compiled as users get them."""

    def _optimize_functions(self, module):
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self):
        passes, builder = self._codegen._module_pass_manager(
            opt=1, loop_vectorize=False, slp_vectorize=False
        )
        passes.run(self._final_module, builder)


JITCPUCodegen._library_class = _LightlyOptimised


@pytest.fixture(autouse=True, scope="session")
def _heed_ctrl_c():
    """A shell starts background jobs with Ctrl-C ignored, and some tests press it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real files, which carry no licence to ship with the project."""
    folder = Path(os.environ.get("SPORTSBAYES_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip("no real data here: point SPORTSBAYES_DATA at a folder with golf/ and matches/")
    return folder

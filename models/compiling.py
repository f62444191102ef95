"""How kernels are compiled, and the notice that explains the first run's wait."""

import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "error_model": "numpy",
    "nogil": True,
}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile with numba, caching on disk wherever there is somewhere to write."""
    try:
        compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)
    # numba watches only the kernel's own file, and would keep an old copy of a callee's code.
    compiled._cache._cache_file._source_stamp = _digest(Path(inspect.getfile(function)).parent)
    return compiled


@cache
def _digest(family: Path) -> str:
    """A digest of every kernel that a family's kernels can call."""
    files = sorted({*family.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    sources = (file.read_bytes() for file in files)
    return hashlib.sha256(b"".join(text for text in sources if b"@kernel" in text)).hexdigest()


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and str(started.data["dispatcher"].__module__).startswith("sportsbayes."):
            self.said = True
            logging.getLogger(__name__).warning(
                "Compiling the model's kernels. This happens once after installing."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())

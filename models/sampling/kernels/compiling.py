"""How kernels are compiled, and the notice that explains the first run's wait."""

import contextlib
import logging
from collections.abc import Callable
from functools import cached_property
from typing import Any

from numba.core import event, types
from numba.core.registry import CPUDispatcher

from .. import interrupts
from .caching import KernelCache
from .linking import CalleeCompiler, SealingCompiler


class _Kernel(CPUDispatcher):
    @cached_property
    def _callee(self) -> Any:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return CPUDispatcher(self.py_func, {}, options, CalleeCompiler)

    @property
    def _numba_type_(self) -> types.Dispatcher:
        """What another kernel gets when it names this one."""
        return types.Dispatcher(self._callee)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        # numba runs Python code to pass generators in and arrays out, and crashes if that raises.
        with interrupts.held():
            return super().__call__(*arguments, **named)


# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
    "nopython": True,
}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile with numba, caching on disk wherever there is somewhere to write."""
    compiled: Any = _Kernel(function, {}, dict(_OPTIONS), SealingCompiler)
    with contextlib.suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return compiled


def inlined(compiled: Any) -> Any:
    """Copy a kernel into its callers, where passing it many arrays would be much of its cost."""
    compiled.targetoptions["forceinline"] = True
    return compiled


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


class _BetweenPasses(event.Listener):
    """Lets Ctrl-C stop a first call, which spends many seconds compiling."""

    def on_start(self, started: event.Event) -> None:
        with interrupts.held() as release:
            release()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
event.register("numba:run_pass", _BetweenPasses())

"""How kernels are compiled, and the notice that explains the first run's wait."""

import ast
import contextlib
import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from . import interrupts


class _SealedLibrary(JITCodeLibrary):
    """A kernel's machine code, which calls only its own copies of other kernels.

    Left to numba it calls whichever copy was loaded first. Copies sum in different orders, so a
    seed would give other draws just after compiling than it does from the cache.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr" and "sportsbayes" in function.name:
                # Renamed too, or code outside the seal could be linked to this private copy.
                function.linkage, function.name = "internal", f"{function.name}.sealed"
        super()._optimize_final_module()


class _SealingCompiler(Compiler):
    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = _SealedLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _Kernel(CPUDispatcher):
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
    compiled: Any = _Kernel(function, {}, dict(_OPTIONS), _SealingCompiler)
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        # numba watches only the kernel's own file, and would keep an old copy of a callee's code.
        compiled._cache._cache_file._source_stamp = _digest(Path(inspect.getfile(function)))
    return compiled


def inlined(compiled: Any) -> Any:
    """Copy a kernel into its callers, where passing it many arrays would be much of its cost."""
    compiled.targetoptions["forceinline"] = True
    return compiled


@cache
def _digest(module: Path) -> str:
    """A digest of every kernel and constant that a module's kernels can compile in."""
    files, waiting = {module}, [module]
    while waiting:
        waiting += (found := _imported_by(waiting.pop()) - files)
        files |= found
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


@cache
def _imported_by(module: Path) -> frozenset[Path]:
    """The files of this package that a module imports at its top."""
    paths = []
    for node in ast.parse(module.read_bytes()).body:
        if isinstance(node, ast.ImportFrom) and node.level:
            source = module.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            paths += [source, *(source / alias.name for alias in node.names)]
    return frozenset(file for path in paths if (file := path.with_suffix(".py")).is_file())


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

"""The kernels' machine code on disk."""

import ast
import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):
    """Raises `RuntimeError` if there is nowhere to write."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only the kernel's own file, and would keep an old copy of a callee's code.
        self._cache_file._source_stamp = digest(Path(inspect.getfile(function)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it needs to compile, which takes longer than a fit."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def digest(module: Path) -> str:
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

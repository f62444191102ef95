"""A digest of the user's own code in a spec, so that a refit sees when a hook has changed."""

import hashlib
import inspect
import io
import logging
import os
import pickle
import secrets
import site
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from sportsbayes.data_io import SUFFIXES

from ..files.records import file_digest

_DATA_SUFFIXES = (*SUFFIXES, ".nc", ".npy", ".npz", ".pkl", ".toml")
_log = logging.getLogger(__name__)


def code_digest(spec: object) -> str:
    """A digest of the classes of `spec` that are not ours, and of all that their code refers to.

    It is taken from compiled code, which a notebook has too. Comments and line numbers do not
    count. A data file counts if its whole path is a constant or an option.
    """
    packages = {_package(cls.__module__) for cls in type(spec).__mro__}
    packages -= {"sportsbayes", *sys.stdlib_module_names}
    if not packages:
        return ""
    description = io.BytesIO()
    try:
        _Describer(description, packages).dump(spec)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RecursionError) as error:
        _log.warning(
            "Whether %s has changed cannot be told (%s), so its events are fitted again.",
            *(type(spec).__name__, error),
        )
        return secrets.token_hex()
    return hashlib.sha256(description.getvalue()).hexdigest()


class _Describer(pickle.Pickler):
    """Writes the user's functions and classes by what they do, and libraries' by name."""

    def __init__(self, file: io.BytesIO, packages: set[str]) -> None:
        super().__init__(file)
        self.fast = True  # Without a memo, equal objects give equal bytes.
        self.packages = packages
        self.seen: dict[object, int] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str | PurePath) and _is_data_file(str(value)):
            return f"{value} {file_digest(Path(value))}".encode(errors="replace")
        return sorted(value, key=repr) if isinstance(value, set | frozenset) else None

    def reducer_override(self, value: Any) -> Any:
        match value:
            case ModuleType():
                parts: Any = value.__name__
            case CodeType():
                parts = value.co_code, value.co_consts, value.co_names, value.co_exceptiontable
            case property() | cached_property() | classmethod() | staticmethod():
                parts = [getattr(value, name, None) for name in ("fget", "func", "__func__")]
            case FunctionType() | type() if self._is_users(value.__module__):
                parts = self._once(value)
            case FunctionType():
                parts = value.__module__, value.__qualname__, _enclosed(value)
            case _ if callable(value) and "__wrapped__" in getattr(value, "__dict__", {}):
                parts = value.__wrapped__
            case _:
                return NotImplemented
        return tuple, ([parts],)

    def _once(self, value: FunctionType | type) -> Any:
        if value in self.seen:
            return self.seen[value]
        self.seen[value] = len(self.seen)
        if isinstance(value, type):
            return value.__name__, value.__bases__, _members(value)
        names = list(dict.fromkeys(_names(value.__code__)))
        used = self._looked_up(names, value.__globals__, set())
        return value.__code__, value.__defaults__, value.__kwdefaults__, _enclosed(value), used

    def _looked_up(self, names: list[str], scope: dict[str, Any], inside: set[str]) -> list[Any]:
        """What `names` mean in `scope`, and in the user's modules that they find or import."""
        found = [(name, scope[name]) for name in names if name in scope]
        for module in [*(value for _, value in found), *map(sys.modules.get, names)]:
            name = module.__name__ if isinstance(module, ModuleType) else ""
            if name and name not in inside and self._is_users(name):
                inside.add(name)
                found += self._looked_up(names, vars(module), inside)
        return found

    def _is_users(self, module: str | None) -> bool:
        package = _package(module or "builtins")
        if package in ("sportsbayes", *sys.stdlib_module_names):
            return False
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        installed = (*site.getsitepackages(), site.getusersitepackages())
        return package in self.packages or not file.startswith(installed)


def _is_data_file(text: str) -> bool:
    return (
        text.lower().endswith(_DATA_SUFFIXES) and os.access(text, os.R_OK) and Path(text).is_file()
    )


def _package(module: str) -> str:
    return module.partition(".")[0]


def _members(cls: type) -> dict[str, Any]:
    """Methods and constants, without the bookkeeping of Python, dataclasses and pydantic."""
    return {
        name: member
        for name, member in vars(cls).items()
        if not name.startswith(("__", "_abc_"))
        or (inspect.isfunction(member) and member.__qualname__.endswith(f"{cls.__name__}.{name}"))
    }


def _enclosed(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)

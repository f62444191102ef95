"""Each function returns a Matplotlib figure, and leaves pyplot and the style as they were.

A module loads when a template first names it, so a page with no picture needs no Matplotlib.
"""

from importlib import import_module
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if name.startswith("_"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")

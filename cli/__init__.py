"""The command line: arguments, progress and output folders."""

from .program import main

__all__ = ["main"]

"""The command line: arguments, progress and output folders."""

from .app import main

__all__ = ["main"]

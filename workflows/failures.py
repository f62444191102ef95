"""Telling what a user can mend from a fault in the code."""

from pydantic_core import ValidationError

from sportsbayes.data_io.errors import InputError

MENDABLE = (InputError, ValidationError, OSError, MemoryError)
FAULT = "A fault in the code, not in the data"
"""How the message starts of a refit's entry that failed with any other error."""

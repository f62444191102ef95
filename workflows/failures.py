"""Telling what a user can mend from a fault in the code."""

from pydantic_core import ValidationError

from sportsbayes.data_io.errors import InputError

MENDABLE = (InputError, ValidationError, OSError, MemoryError)
LOST = (ChildProcessError, ConnectionError)
"""Those of them that mean a process or a cluster was lost: the same command may work next time."""
KILLED = "A worker process was killed"
"""How the message starts of a job that could not be finished for that reason."""
FAULT = "A fault in the code, not in the data"
"""How the message starts of a refit's entry that failed with any other error."""

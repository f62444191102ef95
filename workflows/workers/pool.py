"""What `run_jobs` asks of any set of workers."""

from concurrent.futures import Future
from typing import Protocol


class Pool(Protocol):
    """Workers that run tasks, each a pickled function of no arguments."""

    def capacity(self) -> int:
        """How many unfinished tasks it should have. Raises `ConnectionError` if none can finish."""

    def submit(self, task: bytes) -> Future:
        """Start `task`. Its future raises `ChildProcessError` if it is killed again and again."""

"""Keeping BLAS on one thread."""

import sys
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> Any:
    """A context in which BLAS stays on one thread: faster at our sizes, and reproducible."""
    return _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The search is slow, so it is repeated only once an import may have loaded another BLAS."""
    return ThreadpoolController()

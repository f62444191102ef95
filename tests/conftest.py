import os
import signal
from pathlib import Path

import pytest


@pytest.fixture(autouse=True, scope="session")
def _heed_ctrl_c():
    """A shell starts background jobs with Ctrl-C ignored, and some tests press it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real files, which carry no licence to ship with the project."""
    folder = Path(os.environ.get("SPORTSBAYES_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip("no real data here: point SPORTSBAYES_DATA at a folder with golf/ and matches/")
    return folder

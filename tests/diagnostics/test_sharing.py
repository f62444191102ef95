import os
import signal
import time

import pytest

from sportsbayes.diagnostics import write_report
from sportsbayes.diagnostics.reports import sharing


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(sharing, "forkable_cores", lambda: 2)


def in_both(folder, in_helper=lambda: None):
    """A task that gives its process's id, once a helper has begun one too."""
    parent = os.getpid()

    def task():
        if os.getpid() != parent:
            (folder / "begun").touch()
            in_helper()
        while not (folder / "begun").exists():
            time.sleep(0.001)
        return os.getpid()

    return task


def test_a_helper_does_some_of_the_work(tmp_path):
    assert set(sharing.shared_out([os.getpid, *[in_both(tmp_path)] * 3], None)) - {os.getpid()}
    assert sharing.shared_out([os.getpid] * 4, 1) == [os.getpid()] * 4
    assert sharing.shared_out([k.__int__ for k in range(300)], None) == list(range(300))


@pytest.mark.parametrize("mishap", [lambda: signal.raise_signal(signal.SIGKILL), lambda: 1 / 0])
def test_what_a_helper_fails_at_is_done_again(tmp_path, mishap):
    tasks = [os.getpid, *[in_both(tmp_path, mishap)] * 3]
    assert sharing.shared_out(tasks, None) == [os.getpid()] * 4


def test_an_error_here_does_not_wait_for_the_helper():
    parent = os.getpid()

    def task():
        return 1 / 0 if os.getpid() == parent else signal.pause()

    with pytest.raises(ZeroDivisionError):
        sharing.shared_out([os.getpid, task, task], None)


def test_a_report_is_the_same_on_any_number_of_cores(simplified, tmp_path):
    for cores in (1, 2):
        write_report(simplified, tmp_path / f"{cores}.html", title="<picture 0>", cores=cores)
    page = (tmp_path / "2.html").read_text()
    assert page == (tmp_path / "1.html").read_text()
    assert "&lt;picture 0&gt;" in page and "<picture" not in page and page.count("<img") > 3

import logging
import os
import signal
import socket
import subprocess
import sys
import threading

import dask
import pytest
from distributed import Status
from threadpoolctl import threadpool_info

from sportsbayes.cli.messages import as_flag
from sportsbayes.data_io.errors import InputError, option, options_spelt
from sportsbayes.workflows import executors, run_jobs
from sportsbayes.workflows.workers import cluster
from support.cluster import local_cluster


@pytest.mark.parametrize("jobs", [None, 2])
def test_results_come_with_their_positions_and_notices_arrive(jobs, caplog):
    def square(number):
        logging.getLogger("sportsbayes.job").warning("squared %d", number)
        return number**2

    assert dict(run_jobs(square, range(5), jobs=jobs)) == {n: n**2 for n in range(5)}
    assert sorted(caplog.messages) == [f"squared {n}" for n in range(5)]


def test_workers_spell_options_as_their_caller_does():
    with options_spelt(as_flag):
        assert list(run_jobs(option, ["season"], jobs=2)) == [(0, "--season")]


def test_a_job_that_cannot_travel_says_why():
    with pytest.raises(InputError, match=r"cannot pickle.*lock"):
        list(run_jobs(repr, [threading.Lock()], jobs=2))


def test_items_are_drawn_only_as_workers_come_free():
    drawn = []
    items = (drawn.append(number) or number for number in range(30))
    ahead = [len(drawn) - done for done, _ in enumerate(run_jobs(abs, items, jobs=2))]
    assert len(ahead) == 30
    assert max(ahead) <= 3


def test_workers_have_one_blas_thread():
    def threads(_):
        import scipy.linalg  # noqa: F401

        return {pool["num_threads"] for pool in threadpool_info()}

    assert list(run_jobs(threads, [0], jobs=2)) == [(0, {1})]


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(ValueError, match="invalid literal"):
        list(run_jobs(int, ["x"], jobs=2))


def test_a_killed_job_is_run_again_and_disturbs_no_other(tmp_path, caplog):
    def job(deaths):
        with (tmp_path / str(deaths)).open("a") as attempts:
            attempts.write(".")
        if (tmp_path / str(deaths)).stat().st_size <= deaths:
            os.kill(os.getpid(), signal.SIGKILL)
        return "done"

    results = dict(run_jobs(job, [9, 1, 0], jobs=2, if_killed=type))
    assert results == {0: ChildProcessError, 1: "done", 2: "done"}
    assert [(tmp_path / name).read_text() for name in "910"] == ["..", "..", "."]
    assert "run again" in caplog.text
    with pytest.raises(ChildProcessError, match="fewer jobs"):
        list(run_jobs(os._exit, [1], jobs=2))


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from sportsbayes.workflows import run_jobs\n"
        "print(sorted(run_jobs(lambda n: n + 1, [1, 2], jobs=2)))"
    )
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert ended.stdout == "[(0, 2), (1, 3)]\n"


@pytest.mark.parametrize(
    "options", [{"jobs": 0}, {"jobs": 1.5}, {"jobs": 10**6}, {"jobs": 2, "scheduler": "unused"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match="jobs"):
        run_jobs(abs, [], **options)


def test_without_dask_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match=r"pip install .*\[dask\]"):
        list(run_jobs(abs, [1], scheduler="unused"))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_ANSWER_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=address):
            list(run_jobs(abs, [1], scheduler=address))
    with pytest.raises(InputError, match="must be an address"):
        list(run_jobs(abs, [1], scheduler="tcp://127.0.0.1:port"))


@pytest.mark.parametrize(
    ("lose", "message", "said"),
    [
        (lambda local: local.sync(local.scheduler.close), "was lost", ""),
        (lambda local: local.sync(local.workers[0].close), "no worker", "is gone"),
        (lambda local: local.sync(pause, local.workers[0]), "no worker", "Waiting"),
    ],
    ids=["scheduler", "last worker", "paused worker"],
)
def test_a_cluster_that_cannot_go_on_ends_the_wait(lose, message, said, monkeypatch, caplog):
    monkeypatch.setattr(executors, "_POLL_SECONDS", 0.02)
    monkeypatch.setattr(cluster, "_WORKER_SECONDS", 0.1)
    quick = dask.config.set({"distributed.comm.timeouts.connect": "0.5s"})
    with quick, local_cluster(1, processes=False) as local:
        results = run_jobs(abs, range(0, -99, -1), scheduler=local.scheduler_address)
        assert next(results) == (0, 0)
        lose(local)
        with pytest.raises(ConnectionError, match=message):
            list(results)
    assert said in caplog.text


async def pause(worker):
    worker.memory_manager.memory_pause_fraction = False  # Else it would resume.
    worker.status = Status.paused

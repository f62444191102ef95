"""Ctrl-C in a kernel's call is a KeyboardInterrupt, at whichever moment it lands."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from sportsbayes.models.sampling.kernels.compiling import kernel


def draw(rng):
    return rng.random(2), rng.random(3)


@contextmanager
def ctrl_c_on_entering(name):
    def press(frame, event, _):
        if event == "call" and frame.f_code.co_name == name:
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    sys.setprofile(press)
    try:
        yield
    finally:
        sys.setprofile(None)


@pytest.fixture(scope="module")
def compiled():
    compiled = kernel(draw)
    compiled(np.random.default_rng(0))
    return compiled


@pytest.mark.parametrize("numba_calls", ["cast", "_numba_unpickle"])
def test_ctrl_c_while_numba_converts_arguments_or_results(compiled, numba_calls):
    with pytest.raises(KeyboardInterrupt), ctrl_c_on_entering(numba_calls):
        compiled(np.random.default_rng(0))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_does_not_wait_for_compiling_to_finish():
    fresh = kernel(lambda rng: rng.normal())
    with pytest.raises(KeyboardInterrupt), ctrl_c_on_entering("compile_extra"):
        fresh(np.random.default_rng(0))
    assert not fresh.signatures


def test_a_programs_own_handler_hears_of_it_once(compiled):
    heard = []
    before = signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    try:
        with ctrl_c_on_entering("cast"):
            compiled(np.random.default_rng(0))
    finally:
        signal.signal(signal.SIGINT, before)
    assert heard == [signal.SIGINT]


def test_kernels_run_off_the_main_thread(compiled):
    with ThreadPoolExecutor(1) as pool:
        first, _ = pool.submit(compiled, np.random.default_rng(0)).result()
    assert np.array_equal(first, np.random.default_rng(0).random(2))

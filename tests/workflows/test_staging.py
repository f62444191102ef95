import shutil
from pathlib import Path

import pytest

from sportsbayes.data_io import DataError
from sportsbayes.workflows.files.ownership import WRITTEN, is_ours
from sportsbayes.workflows.files.staging import staged, sweep
from sportsbayes.workflows.results import RECORD
from support import command

OLD = {"a": b"old", "b": b"old", "gone": b"old", RECORD: b"old"}
NEW = {"a": b"new", "b": b"new", "added": b"new", RECORD: b"new"}
# Each file moves, and so do the list of them, two notes and the folder of old ones.
MOVES = len(OLD) + len(NEW) + 5


def snapshot(folder):
    return {name: data for name, data in command.snapshot(folder).items() if name != WRITTEN}


def publish(folder, files):
    with staged(folder, stale=["gone"]) as stage:
        for name, content in files.items():
            (stage / name).write_bytes(content)


def before_each_move(monkeypatch, action):
    move, count = Path.replace, iter(range(1000))
    monkeypatch.setattr(Path, "replace", lambda *paths: (action(next(count)), move(*paths))[1])


def test_a_new_set_replaces_the_old_and_leaves_other_files(tmp_path):
    publish(tmp_path, OLD | {"mine": b"kept"})
    (tmp_path / "a").chmod(0o600)
    publish(tmp_path, NEW)
    assert snapshot(tmp_path) == NEW | {"mine": b"kept"}
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("moment", range(MOVES))
def test_an_interruption_at_any_move_restores_the_old_set(tmp_path, monkeypatch, moment):
    def interrupt(count):
        if count == moment:
            raise KeyboardInterrupt

    publish(tmp_path, OLD)
    before_each_move(monkeypatch, interrupt)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, NEW)
    assert snapshot(tmp_path) == OLD


def test_a_kill_at_any_move_mixes_nothing_and_loses_nothing(tmp_path, monkeypatch):
    live = tmp_path / "live"
    publish(live, OLD)
    with monkeypatch.context() as patch:
        before_each_move(patch, lambda count: shutil.copytree(live, tmp_path / f"killed{count}"))
        publish(live, NEW)
    killed = list(tmp_path.glob("killed*"))
    assert len(killed) == MOVES
    for folder in killed:
        visible = {name: data for name, data in snapshot(folder).items() if name[0] != "."}
        assert len(set(visible.values())) <= 1
        assert RECORD not in visible or visible in (OLD, NEW)
        sweep(folder)
        assert snapshot(folder) == OLD
        assert all(is_ours(folder / name) for name in OLD)


def test_a_file_that_appears_during_the_work_is_not_replaced(tmp_path):
    with pytest.raises(DataError, match="did not write"), staged(tmp_path) as stage:
        (stage / "a").write_bytes(b"new")
        (tmp_path / "a").write_bytes(b"mine")
    assert command.snapshot(tmp_path) == {"a": b"mine"}

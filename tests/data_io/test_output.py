import subprocess
import sys

import pandas as pd
import pytest

from sportsbayes.data_io import DataError, atomic_write, check_writable, safe_filename, write_csv


def test_an_interrupted_write_leaves_the_earlier_file_and_nothing_else(write, tmp_path):
    path = write("earlier")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_a_finished_write_has_ordinary_permissions(write, tmp_path):
    with atomic_write(tmp_path / "new" / "fit.nc") as temporary:
        temporary.write_text("whole")
    assert (tmp_path / "new/fit.nc").stat().st_mode == write("").stat().st_mode


def test_text_stays_text_in_a_csv_file_and_numbers_are_untouched(tmp_path):
    table = pd.DataFrame({"=team": ["=1+1", "@a", "Río"], "gained": [-1.5, 2, 0]})
    write_csv(table, tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    assert lines == ["\ufeff'=team,gained", "'=1+1,-1.5", "'@a,2.0", "Río,0.0"]
    assert table.iloc[0, 0] == "=1+1"


def test_file_names_are_plain_and_distinct():
    texts = ["a", "A", "../a", "a/", "", ".", "con", "浦和", "鹿島", "x" * 300, "x" * 301]
    names = [safe_filename(text) for text in [*texts, safe_filename("A")]]
    assert len({name.lower() for name in names}) == len(names)
    assert all(name.replace("-", "").isalnum() and len(name) < 100 for name in names)
    assert "con" not in names


def test_an_unusable_folder_is_found_beforehand(write, tmp_path):
    with pytest.raises(DataError, match="it is a file"):
        check_writable(write(""))
    with pytest.raises(DataError, match="Free some space"):
        check_writable(tmp_path, 10**18)


def test_output_needs_no_pandas():
    code = (
        "import sys; from sportsbayes.data_io import atomic_write; print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"

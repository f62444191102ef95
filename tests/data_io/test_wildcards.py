from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from sportsbayes.data_io import DataError, expanded, only_match, read_field, read_matches
from support.files import league

NAMES = ["E0_2.csv", "E0_1.csv", "~$E0_1.csv", "E0_[1].csv", "all*.csv", "all of it.csv"]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "data [2024]"
    (folder / "E0_old.csv").mkdir(parents=True)
    for name in [*NAMES, "E0_old.csv/E0_0.csv"]:
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*E0_*.csv", ["E0_1.csv", "E0_2.csv", "E0_[1].csv"]),
        ("E0_[12].csv", ["E0_1.csv", "E0_2.csv"]),
        ("E0_[1].csv", ["E0_[1].csv"]),
        ("E0_[1].*", ["E0_[1].csv"]),
        ("all*.csv", ["all*.csv"]),
        ("**/E0_?.csv", ["E0_1.csv", "E0_2.csv", "E0_0.csv"]),
    ],
)
def test_a_pattern_gives_its_files_in_order_and_a_real_name_is_itself(folder, pattern, names):
    assert [Path(file).name for file in expanded(folder / pattern)] == names


def test_no_match_and_too_many_are_refused(folder):
    with pytest.raises(DataError, match=r"No file matches .*E1_\*\.csv"):
        read_matches(folder / "E1_*.csv")
    with pytest.raises(DataError, match=r"E0_1\.csv and .*E0_2\.csv\. Name just one"):
        only_match(folder / "E0_?.csv")


def test_the_readers_take_every_file_of_a_pattern(write, tmp_path):
    files = [write(league(f"{year}-08-06").to_csv(), f"E0_{year}.csv") for year in (2021, 2022)]
    assert_frame_equal(read_matches(tmp_path / "E0_*.csv"), read_matches(files))
    write("Ann Lee\nBo Ray\n", "field1.txt")
    assert list(read_field(tmp_path / "field?.txt")["player"]) == ["Ann Lee", "Bo Ray"]
    write("Cy Fox\n", "field2.txt")
    with pytest.raises(DataError, match="just one"):
        read_field(tmp_path / "field?.txt")

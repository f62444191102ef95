import pytest

from sportsbayes.data_io import DataError, is_totals, read_results, read_totals


@pytest.mark.parametrize(
    "text",
    [
        "Pos,Team,Pld,W,D,L,GF,GA,GD,Pts\n1,Aces,6,3,2,1,10,4,+6,11\n",
        "Club\tP\tW\tD\tL\tF\tA\nAces\t6\t3\t2\t1\t10\t4\n",
        "Team,W,L,T,PF,PA\nAces,3,1,2,10,4\n",
        "Team,MP,Goals\nAces,6,10:4\n",
        "Rk,,GP,GF,GA\n1,Aces,6,10,4\n,League Average,6,7,7\n",
    ],
)
def test_standings_as_people_copy_them(write, text):
    totals = read_results(write(text))
    assert is_totals(totals)
    assert totals.iloc[:, :4].to_numpy().tolist() == [["Aces", 6, 10, 4]]


@pytest.mark.parametrize("points", ["1,392", "1.392", "1 392"])
def test_thousands(write, points):
    totals = read_totals(write(f"Team;GP;PF;PA\nAces;54;{points};900\nBees;54;900;{points}\n"))
    assert list(totals.points_for) == [1392, 900]


def test_subheadings_are_divisions(write):
    text = "East\nTeam,GP,PF,PA\nA,2,9,7\nB,2,7,9\n\nWest\nTeam,GP,PF,PA\nC,2,5,5\nAs of May\n"
    assert list(read_totals(write(text)).division) == ["East", "East", "West"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("aces,6,3,3,5,5", "'Aces' is listed again"),
        ("Bees,4,3,3,5,5", "fewer than its wins"),
        ("Bees,6,3,3,-5,5", "negative"),
        ("Bees,6,3,3,5,", "is empty"),
        ("Bees,0,0,0,5,5", "for each game played"),
    ],
)
def test_a_bad_row_is_named(write, row, message):
    with pytest.raises(DataError, match=f"row 3: .*{message}"):
        read_totals(write(f"Team,GP,W,L,PF,PA\nAces,6,3,3,5,5\n{row}\n"))

"""Whatever the input, the outcome is a valid table or DataError."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from sportsbayes.data_io import DataError, read_any, read_matches
from support.files import MATCHES, PUTTS, TOTALS, league, stroke_export

pytestmark = pytest.mark.filterwarnings("error")

fuzz = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)

SAMPLES = {
    "matches": MATCHES,
    "one score": "Date,Season,League,Home,Score,Away,Neutral,Status,Stage,Odds Home\n"
    "25/03/24,,X,A,21-19,B,no,,regular,1.5\n1/4/24,,X,B,P-P,C,,,,\n9/9/25,,X,C,1-0,A,1,ot,final,2\n",
    "putts": PUTTS,
    "coach": "player_id,player,hole,distance,clock,angle,putts,strokes\n"
    "7,Ann,1,12,3,,2,2\n,Bo,1,4 ft,,90,1,2\n",
    "strokes": stroke_export([(12, 5), (-20, 8), (3, -30)]).to_csv(index=False),
    "totals": TOTALS,
}
AWKWARD = [
    *("", " ", "-", "0", "-0", "1", "-1", "1.5", "1,5", "1e999", "1e308", "nan", "inf", "9" * 30),
    *("²", "٣", "\0", "\u200b", "'", '"', "'=A", "''=A", "=1", ".", "a\nb", "A", "a", "x" * 300),
    *("0001-01-01", "9999-12-31", "1800-01-01", "2199-12-31", "31/02/24", "13/13/13", "may 99999"),
    *("P", "v", "0-0", "1-0", "cancelled", "12:00", "3 m", "1'", "TRUE", "Green", "# x", "100.0"),
]
cells = st.sampled_from(AWKWARD) | st.text(max_size=6) | st.floats().map(str)
positions = st.integers(0, 9999)


def check(read):
    try:
        kind, table = read()
    except DataError as error:
        assert str(error)
        return
    assert len(table) and isinstance(table.index, pd.RangeIndex)
    assert set(map(str, table.dtypes)) <= {"str", "int64", "float64", "bool", "datetime64[us]"}
    assert table.select_dtypes("str").notna().all(axis=None)
    assert not np.isinf(table.select_dtypes("float")).any(axis=None)
    if kind == "matches":
        assert table.home_score.isna().equals(table.away_score.isna())
        assert (table[["home_score", "away_score"]].fillna(0) >= 0).all(axis=None)
        assert ((table.home != table.away) & (table.home != "") & (table.away != "")).all()
    if kind == "putts":
        assert ((table.putts >= 1) & (table.strokes >= table.putts) & (table.distance > 0)).all()
        assert table.x.isna().equals(table.y.isna())
    assert_frame_equal(read_any(table)[1], table)


def spoilt(text, edits):
    table = pd.read_csv(io.StringIO(text), dtype=object, keep_default_na=False)
    for row, column, cell in edits:
        table.iloc[row % len(table), column % table.shape[1]] = cell
    return table


@pytest.mark.parametrize("sample", SAMPLES)
@fuzz
@given(edits=st.lists(st.tuples(positions, positions, cells), min_size=1, max_size=3))
def test_any_text_in_any_cell(write, sample, edits):
    check(lambda: read_any(write(spoilt(SAMPLES[sample], edits).to_csv(index=False))))


@fuzz
@given(
    sample=st.sampled_from(list(SAMPLES.values())),
    column=positions,
    value=st.one_of(
        *(st.none(), st.booleans(), st.integers(), st.floats(), st.binary(max_size=3), st.dates()),
        *(st.datetimes(), st.timedeltas(), st.decimals(), st.complex_numbers(), st.times()),
    ),
)
def test_any_type_of_column_in_a_dataframe(sample, column, value):
    table = spoilt(sample, [])
    table[table.columns[column % table.shape[1]]] = pd.Series([value] * len(table))
    check(lambda: read_any(table))


@pytest.mark.parametrize("save", ["to_csv", "to_json", "to_parquet", "to_excel"])
@fuzz
@given(start=positions, length=st.sampled_from([0, 1, 7, 9999]), patch=st.binary(max_size=4))
def test_any_damage_to_a_files_bytes(write, save, start, length, patch):
    buffer = io.BytesIO()
    getattr(spoilt(MATCHES, []), save)(buffer)
    data = buffer.getvalue()
    start %= len(data)
    check(lambda: read_any(write(data[:start] + patch + data[start + length :])))


keys = st.sampled_from(["home", "away", "score", "date", "matches", "data", "columns", "name", "0"])


@fuzz
@given(
    st.recursive(
        st.none() | st.integers() | st.floats() | cells,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    )
)
def test_any_json(write, document):
    check(lambda: read_any(write(json.dumps(document))))


SEASON = league()
match_rows = st.tuples(
    st.integers(0, 29),
    st.sampled_from([0, 0, 1, 40, 400, None]),
    st.sampled_from(["1-0", "2-2", "", "P-P"]),
    st.sampled_from(["", "", "X"]),
)


@fuzz
@given(st.lists(st.lists(match_rows, min_size=1, max_size=6), min_size=2, max_size=3))
def test_any_files_together_lose_no_pairing(files):
    tables = []
    for rows in files:
        match, delay, score, label = zip(*rows, strict=True)
        table = SEASON.loc[list(match), ["date", "home", "away"]].assign(score=score, league=label)
        tables.append(table.assign(date=table.date + pd.to_timedelta(delay, unit="D")))

    def read():
        matches = read_matches(tables)
        assert max(map(len, tables)) <= len(matches) <= sum(map(len, tables))
        given = pd.concat(tables)
        assert set(matches.home + matches.away) == set(given.home + given.away)
        return "matches", matches

    check(read)

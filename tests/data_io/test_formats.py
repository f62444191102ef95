import contextlib
import functools
import gzip
import http.server
import io
import json
import re
import threading
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from sportsbayes.data_io import (
    DataError,
    read_any,
    read_matches,
    read_putts,
    read_results,
    read_totals,
    write_csv,
)
from support.files import MATCHES, PUTTS, TOTALS

samples = pytest.mark.parametrize(
    ("read", "text"),
    [(read_matches, MATCHES), (read_putts, PUTTS), (read_totals, TOTALS)],
    ids=["matches", "putts", "totals"],
)


def header_changed(text, change):
    header, rest = text.split("\n", 1)
    return f"{change(header)}\n{rest}"


RESAVED = {
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "tabs": lambda t: t.replace(",", "\t"),
    "title": lambda t: f"Our records, as of May\n\n{t}",
    "footnote": lambda t: f"{t}\nSource: the club\n",
    "upper case": lambda t: header_changed(t, lambda h: h.upper().replace("_", " ")),
    "spaces": lambda t: t.replace(",", " ,\xa0"),
    "empty rows": lambda t: t.replace("\n", "\n\n,,,\n"),
    "windows lines": lambda t: t.replace("\n", "\r\n"),
    "old mac lines": lambda t: t.replace("\n", "\r"),
    "trailing commas": lambda t: header_changed(t.replace("\n", ",,\n"), lambda h: h[:-2]),
    "short rows": lambda t: re.sub(",+\n", "\n", t),
    "header repeated": lambda t: t + t.split("\n")[0],
    "2.0 for 2": lambda t: re.sub(r",(\d)(?=[,\n])", r",\1.0", t),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", t),
    "all quoted": lambda t: re.sub(r"[^,\n]+", r'"\g<0>"', t),
    "windows encoding": lambda t: t.encode("cp1252"),
    "utf-16": lambda t: t.encode("utf-16"),
    "byte-order mark": lambda t: t.encode("utf-8-sig"),
}


def raw(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""])


@samples
@pytest.mark.parametrize("change", RESAVED)
def test_a_resaved_file_gives_the_clean_result(write, read, text, change):
    assert_frame_equal(read(write(RESAVED[change](text), "resaved.csv")), read(write(text)))


@samples
@pytest.mark.parametrize(
    "save",
    [
        lambda table, path: table.to_excel(path, index=False, startrow=2, engine="openpyxl"),
        lambda table, path: table.to_parquet(path),
        lambda table, path: table.to_json(path),
        lambda table, path: table.to_json(path, orient="records"),
        lambda table, path: table.to_json(path, orient="records", lines=True),
        lambda table, path: table.to_json(path, orient="split"),
        lambda table, path: table.to_json(path, orient="index"),
        lambda table, path: table.to_csv(path),
    ],
)
def test_the_content_decides_the_format(write, tmp_path, read, text, save):
    save(raw(text), tmp_path / "any.xlsx")
    assert_frame_equal(read(tmp_path / "any.xlsx"), read(write(text)))


@samples
def test_a_dataframe_is_read_and_left_alone(write, read, text):
    frame = raw(text).convert_dtypes().set_axis([9, 7, 7, 1][: len(raw(text))])
    before = frame.copy(deep=True)
    table = read(frame)
    assert_frame_equal(table, read(write(text)))
    again = read(table)
    again.iloc[0, -1] = 0
    assert_frame_equal(frame, before)
    assert_frame_equal(table, read(write(text)))


@samples
def test_our_own_output_reads_back_in_silence(write, tmp_path, caplog, read, text):
    table = read(write(text.replace("NA", "=1+1")))
    caplog.clear()
    write_csv(table, tmp_path / "ours.csv")
    for source in (table, tmp_path / "ours.csv", table.to_xarray().to_dataframe()):
        assert_frame_equal(read(source), table)
    assert not caplog.records


def test_names_that_look_like_missing_values_or_numbers_are_kept(write):
    assert list(read_matches(write(MATCHES)).home) == ["Atlético Norte", "None", "1860", "NA"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_other_scripts(write, encoding):
    text = "home,away,score\n鹿島,1860 München,4-1\n浦和,São Paulo,3-1\n"
    assert list(read_matches(write(text, encoding=encoding)).home) == ["鹿島", "浦和"]


def test_the_kind_of_a_file_is_found(write):
    for kind, text in {"matches": MATCHES, "putts": PUTTS, "totals": TOTALS}.items():
        assert read_any(write(text), units="feet", dayfirst=True)[0] == kind
    with pytest.raises(DataError, match="one kind at a time"):
        read_results([write(MATCHES, "a.csv"), write(TOTALS, "b.csv")])


def test_every_worksheet_of_matches_is_read(tmp_path, caplog):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        raw(TOTALS).to_excel(book, sheet_name="Table")
        raw(MATCHES)[:2].to_excel(book, sheet_name="August")
        raw(MATCHES)[2:].to_excel(book, sheet_name="Later")
    assert len(read_results(tmp_path / "book.xlsx")) == 4
    assert "[Table]" in caplog.text


def test_nested_json(write):
    games = [
        {"date": "2030-08-15", "team1": "A", "team2": "B", "score": {"ht": [1, 0], "ft": [4, 2]}},
        {"date": "2030-08-16", "team1": "C", "team2": "D", "score": [0, 0]},
        {"date": "2030-08-17", "team1": "E", "team2": "F", "score": {}, "status": "postponed"},
    ]
    matches = read_matches(write(json.dumps({"name": "Top League 2030/31", "matches": games})))
    np.testing.assert_array_equal(matches.home_score, [4, 0, np.nan])
    assert {*matches.competition, *matches.season} == {"Top League", "2030/31"}


def test_a_url_is_downloaded_and_its_token_never_shown(write, tmp_path):
    expected = read_matches(write(MATCHES))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            assert_frame_equal(read_matches(f"{address}/table.csv"), expected)
            write(MATCHES, "liga española.csv")
            for name in ("liga española.csv", "liga%20espa%C3%B1ola.csv"):
                assert_frame_equal(read_matches(f"{address}/{name}"), expected)
            with pytest.raises(DataError, match=r"absent\.csv: HTTP Error 404: File not found\. "):
                read_matches(f"{address}/absent.csv?token=secret")
            with pytest.raises(DataError, match="web page"):
                read_matches(address)
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("opening", "drips", "message"),
    [
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", True, "had not finished"),
        (b"HTTP/1.1 200 OK\r\n\r\n", True, "had not finished"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n" + MATCHES.encode(), False, "broke off"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nff\r\nhome", False, "Incomplete"),
    ],
    ids=["slow headers", "slow body", "cut short", "cut short in chunks"],
)
def test_a_download_that_does_not_finish_is_refused(opening, drips, message, monkeypatch):
    monkeypatch.setattr("sportsbayes.data_io.formats.downloads.DOWNLOAD_SECONDS", 0.3)
    over = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(opening)
            with contextlib.suppress(ConnectionError):
                while drips and not over.wait(0.01):
                    self.wfile.write(b"x")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(DataError, match=message):
            read_matches(f"http://127.0.0.1:{server.server_port}/table.csv")
        over.set()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (bytes(range(256)) * 4, "is binary"),
        (b"\0" * 99, "is binary"),
        (b"PK\x03\x04 broken off", "is damaged"),
        (b"PAR1 broken off", "is damaged"),
        (b'{"matches": [', "line 1: this is not valid JSON"),
        (b"[[null, []], 1]", "not a table"),
        (b"home,away,score\n", "no rows"),
        (b"Title\nfoo,bar,baz\n1,2,3\n", r"row 2: missing the column for home.*'foo'.*columns="),
        (b'home,score,away\nA,1-0,B\nC,1-0,"D\nE,1-0,F\n', "row 3: a quotation mark"),
        (b"home,away,score\nA,B,1-0\nC,D,1-0\nE, Inc,F,1-0\n", "row 4: .*'1-0' lies beyond"),
        (b"home,away,score\nA, Inc,B,1-0\nE, Inc,F,1-0\n", "row 2: '1-0' lies beyond"),
        (b"home,away,home,score\nA,B,C,1-0\n", "two columns are headed 'home'"),
        (b'Title\n\nhome,away,score\n"A\nA",B,1-0\n\nC,D,what\n', "row 7: score is 'what'"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(write, content, message):
    with pytest.raises(DataError, match=f"bad.csv.*{message}"):
        read_matches(write(content, "bad.csv"))


def test_what_is_not_a_file_is_refused(tmp_path):
    for source, message in [(tmp_path, "folder"), ("absent.csv", "Cannot open"), ([], "empty")]:
        with pytest.raises(DataError, match=message):
            read_putts(source)


def test_columns_name_an_unknown_layout(write):
    path = write("Heim;Gast;Tore H;Tore G\nA;B;2;1\n")
    columns = {"home": "heim", "away": "Gast", "home_score": "Tore H", "away_score": "Tore G"}
    assert read_matches(path, columns=columns).loc[0, "away_score"] == 1
    with pytest.raises(DataError, match="no column 'Tag'"):
        read_matches(path, columns=columns | {"date": "Tag"})
    with pytest.raises(DataError, match="not one of our columns"):
        read_matches(path, columns={"Heim": "home"})


def test_input_past_a_limit_is_refused(write, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2_000_000_000)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "stray"
    book.save(tmp_path / "sparse.xlsx")
    teams = [f"Team {number}" for number in range(5002)]
    for read, source in [
        (read_putts, tmp_path / "huge.csv"),
        (read_putts, tmp_path / "sparse.xlsx"),
        (read_putts, write("player,distance,putts\n" + "A,1,1\n" * 4_000_001)),
        (read_matches, pd.DataFrame({"home": teams[1:], "away": teams[:-1], "score": "1-0"})),
        (read_putts, pd.DataFrame({"player": teams, "hole": 1, "distance": 5, "putts": 1})),
    ]:
        with pytest.raises(DataError, match="past the limit"):
            read(source)


def test_a_gzip_file_inside_a_zip_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "seasons.zip", "w") as archive:
        archive.writestr("old.csv", MATCHES)
        archive.writestr("new.csv.gz", gzip.compress(MATCHES.replace("202", "203").encode()))
    assert len(read_matches(tmp_path / "seasons.zip")) == 8

"""Refits in this process, with real fits and no pictures."""

import json
import os
import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

from sportsbayes.data_io import DataError
from sportsbayes.models import (
    CompositePoisson,
    SpatialPutting,
    load,
    season_totals,
    simulate_matches,
    simulate_putts,
    simulate_rounds,
)
from sportsbayes.workflows import refit
from sportsbayes.workflows.failures import KILLED
from sportsbayes.workflows.refits import digests
from support import command
from support.command import skip_reports, snapshot

QUICK = {"putting": SpatialPutting.distance_only(), "draws": 20, "tune": 10, "chains": 1}


def tournament(name, seed=1):
    return simulate_putts(4, rounds=2, holes=3, tournament=name, seed=seed)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    skip_reports(monkeypatch)
    both = pd.concat([tournament("Open"), tournament("Cup", seed=2)])
    both.to_csv(tmp_path / "tour.csv", index=False)
    return tmp_path


@pytest.fixture
def no_season(monkeypatch):
    """Each change would fit the season's ratings too, which takes longer than the events here."""
    monkeypatch.setattr("sportsbayes.workflows.refits.ledger.season_table", lambda *_: None)


def run(folder, **options):
    return refit(folder, folder / "fits", **QUICK | options).set_index("name")


def fitted(manifest):
    return set(manifest.index[manifest["action"] == "fitted"])


def test_each_kind_gets_its_model_and_its_files(folder):
    matches = simulate_matches(teams=6, seed=1)
    matches.to_csv(folder / "league.csv", index=False)
    season_totals(matches).to_csv(folder / "table.csv", index=False)
    manifest = run(folder, seed=5)
    models = ["CompositePoisson", "SimplifiedPoisson", "SpatialPutting", "SpatialPutting"]
    assert manifest["model"].tolist() == models
    written = json.loads((folder / "fits/manifest.json").read_text())["entries"]
    assert [entry["name"] for entry in written] == manifest.index.tolist()
    for entry in written:
        fit = load(folder / "fits" / entry["folder"] / "fit.nc")
        assert (len(fit.data), fit.seed) == (entry["rows"], 5)
        assert f'"{entry["folder"]}/report.html"' in (folder / "fits/index.html").read_text()


@pytest.mark.parametrize(
    ("loss", "left"), [(ChildProcessError, "failed"), (ConnectionError, "pending")]
)
def test_a_lost_job_or_cluster_costs_no_finished_fit(folder, monkeypatch, no_season, loss, left):
    def lose_the_second(function, items, if_killed, **_):
        yield 0, function(next(items))
        next(items)
        if loss is ConnectionError:
            raise loss("The scheduler was lost.")
        yield 1, if_killed(loss(f"{KILLED} twice."))

    with monkeypatch.context() as patch:
        patch.setattr("sportsbayes.workflows.refits.run.run_jobs", lose_the_second)
        flags = ["--model", "distance", "--draws", "20", "--tune", "10", "--chains", "1"]
        ended = command.run("refit", folder, "--out", folder / "fits", *flags)
    assert ended.status == 4
    assert "Traceback" not in ended.err
    entries = json.loads((folder / "fits/manifest.json").read_text())["entries"]
    assert [entry["status"] for entry in entries] == ["not converged", left]
    assert fitted(run(folder)) == {"Open 2026"}


def test_only_what_changed_is_fitted_again(folder, monkeypatch, no_season):
    everything = {"Open 2026", "Cup 2026"}
    assert fitted(run(folder)) == everything
    assert not fitted(run(folder))
    (folder / "tour.csv").rename(folder / "renamed.csv")
    assert not fitted(run(folder, goals=CompositePoisson(max_score=30)))

    table, times = pd.read_csv(folder / "renamed.csv"), (folder / "renamed.csv").stat()
    table.loc[0, ["putts", "strokes"]] = 4
    table.to_csv(folder / "renamed.csv", index=False)
    os.utime(folder / "renamed.csv", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert fitted(run(folder)) == {"Open 2026"}

    assert fitted(run(folder, seed=3)) == everything
    assert not fitted(run(folder, seed=3)) | fitted(run(folder))
    assert fitted(run(folder, force=True)) == everything
    monkeypatch.setattr(digests, "VERSION", "99")
    assert fitted(run(folder)) == everything
    assert fitted(run(folder, putting=SpatialPutting.distance_only(max_putts=4))) == everything


def test_a_damaged_result_or_manifest_is_made_again(folder, no_season):
    first = run(folder)
    (folder / "fits" / first["folder"]["Cup 2026"] / "fit.nc").write_bytes(b"cut short")
    for name in ("manifest.json", ".catalogue.json"):
        (folder / "fits" / name).write_text("[1")
    assert fitted(run(folder)) == {"Cup 2026"}


def test_the_seasons_table_sums_the_tournaments_and_shrinks_one_hot_round(folder):
    hot = tournament("Open").query("round == 1 and player == 'Player 001'")
    hot = hot.assign(player="Visitor", player_id="Visitor", putts=1, strokes=1)
    hot.to_csv(folder / "visitor.csv", index=False)
    manifest = run(folder)
    rounds = pd.concat(
        pd.read_csv(folder / "fits" / name / "strokes_gained.csv") for name in manifest["folder"]
    )
    season = pd.read_csv(folder / "fits/season_strokes_gained.csv").set_index("player")
    expected = rounds.groupby("player")["sg_spatial"].mean()
    assert season["sg_spatial_per_round"].to_dict() == pytest.approx(expected.to_dict())
    assert season["skill"].is_monotonic_decreasing
    visitor = season.loc["Visitor"]
    assert 0 < visitor["skill"] < 0.3 * 18 * visitor["sg_spatial"] / visitor["holes"]
    assert visitor["lower"] < 0


def test_a_lone_golfers_season_has_sums_and_no_skill(folder):
    tournament("Open").query("player == 'Player 001'").to_csv(folder / "tour.csv", index=False)
    run(folder)
    (row,) = pd.read_csv(folder / "fits/season_strokes_gained.csv").itertuples()
    assert (row.rounds, pd.isna(row.skill)) == (2, True)
    assert "No round has two players" in row.note


def test_files_of_round_scores_are_rated_together(folder):
    (folder / "tour.csv").unlink()
    for name, rows in simulate_rounds(8, events=2, field=6, seed=1).groupby("tournament"):
        rows.to_csv(folder / f"{name}.csv", index=False)
    (entry,) = run(folder).itertuples()
    assert (entry.model, entry.sources) == ("PlayerRatings", ["Event 1.csv", "Event 2.csv"])
    assert not fitted(run(folder))


def test_bad_files_fail_alone_and_side_files_are_named(folder, caplog, no_season):
    (folder / "corrupt.csv").write_bytes(bytes(range(256)))
    (folder / "no_points_against.csv").write_text("team,division,GP,PF\nAsh,East,2,30\n")
    (folder / "teams.csv").write_text("abbr,team_name\nASH,Ashwick\n")
    (folder / "baseline.csv").write_text("feet,expected_putts\n1,1\n30,2\n")
    (folder / "README.txt").write_text("Putts from the summer.")
    (folder / "pins.csv").write_text("hole,x,y\n1,2,3\n")
    simulate_matches(teams=4, unplayed=1.0, seed=1).to_csv(folder / "next.csv", index=False)
    manifest = run(folder, exclude=["pins*"])
    sources = manifest.explode("sources").groupby("status")["sources"].agg(set)
    assert fitted(manifest) == {"Open 2026", "Cup 2026"}
    assert sources["failed"] == {"corrupt.csv", "no_points_against.csv"}
    assert sources["ignored"] == {"teams.csv", "baseline.csv", "README.txt", "next.csv"}
    for name in ("corrupt.csv", "teams.csv", "README.txt", "no match has a result"):
        assert name in caplog.text


def test_a_fit_that_fails_stops_no_other_and_keeps_its_earlier_result(folder, no_season):
    before = run(folder)
    files = snapshot(folder / "fits" / before["folder"]["Open 2026"])
    simulate_matches(teams=6, seed=1).to_csv(folder / "league.csv", index=False)
    manifest = run(folder, sampler="classic")
    assert manifest["status"]["Open 2026"] == "failed"
    assert manifest.loc[list(fitted(manifest)), "kind"].tolist() == ["matches"]
    assert snapshot(folder / "fits" / before["folder"]["Open 2026"]) == files


def test_a_fit_outlives_a_source_that_breaks_or_goes(folder):
    extra = tournament("Open", seed=3).assign(round=lambda rows: rows["round"] + 2)
    extra.to_csv(folder / "weekend.csv", index=False)
    assert run(folder)["rows"]["Open 2026"] == 48
    (folder / "weekend.csv").write_text("")
    assert run(folder).loc["Open 2026", ["action", "rows"]].tolist() == ["kept", 48]

    extra.to_csv(folder / "weekend.csv", index=False)
    (folder / "tour.csv").unlink()
    manifest = run(folder)
    assert manifest["status"]["Cup 2026"] == "no source"
    assert len(load(folder / "fits" / manifest["folder"]["Cup 2026"] / "fit.nc").data) == 24
    assert set(pd.read_csv(folder / "fits/season_strokes_gained.csv")["rounds"]) == {2}


def test_results_inside_the_folder_are_not_input(folder, no_season):
    run(folder)
    shutil.copytree(folder / "fits", folder / "older")
    manifest = run(folder)
    assert manifest["action"].to_dict() == {
        "Cup 2026": "skipped",
        "Open 2026": "skipped",
        "older": "",
    }
    with pytest.raises(DataError, match="holds the input"):
        refit(folder, folder)


def test_one_season_can_be_chosen(folder, no_season):
    tournament("Open").assign(season="2027").to_csv(folder / "next.csv", index=False)
    assert fitted(run(folder, season="2027")) == {"Open 2027"}


def test_hostile_names_stay_text(folder):
    names = dict(zip(tournament("")["player"].unique(), ["=1+1", "NA", "007", "<b>"], strict=True))
    tables = [tournament(name).replace(names) for name in ("../../a", "<script>")]
    pd.concat(tables).to_csv(folder / "tour.csv", index=False)
    run(folder)
    assert {path.name for path in folder.iterdir()} == {"tour.csv", "fits"}
    assert len(list(folder.glob("fits/*/fit.nc"))) == 2
    assert "<script>" not in (folder / "fits/index.html").read_text()
    season = pd.read_csv(folder / "fits/season_strokes_gained.csv", keep_default_na=False)
    assert set(season["player"]) == {"'=1+1", "NA", "007", "<b>"}


def test_a_full_disk_is_found_before_sampling(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))
    monkeypatch.setattr(SpatialPutting, "fit", lambda *_, **__: pytest.fail("sampled"))
    with pytest.raises(DataError, match="Free some space"):
        run(folder)


def test_a_folder_with_no_data_is_refused(tmp_path):
    with pytest.raises(DataError, match="holds no putts"):
        run(tmp_path)

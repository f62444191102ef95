"""A backtest that loses its cluster goes on from where it was."""

from sportsbayes.models import simulate_matches
from sportsbayes.workflows import run_jobs
from support.command import run, snapshot


def test_the_next_run_does_only_the_missing_rounds_with_the_same_result(tmp_path, monkeypatch):
    matches = simulate_matches(teams=6, seasons=2, seed=1)
    matches.to_csv(tmp_path / "league.csv", index=False)
    # The static model needs more than one stretch of weeks.
    start = matches["date"].drop_duplicates().iloc[-11].date()
    command = ["backtest", tmp_path / "league.csv", "--start", start, "--no-report"]
    command += ["--model", "dynamic", "--model", "simplified", "--out"]
    done = []

    def losing_the_cluster(function, items, **options):
        for result in run_jobs(function, items, **options):
            done.append(result)
            yield result
            if len(done) == 2:
                raise ConnectionError("The scheduler was lost.")

    monkeypatch.setattr("sportsbayes.workflows.backtesting.run_jobs", losing_the_cluster)
    lost = run(*command, tmp_path / "out", "--seed", 7)
    assert lost.status == 4
    assert "goes on from the 2 jobs" in lost.err
    assert "The seed was 7" in run(*command, tmp_path / "out").out
    in_both_runs = len(done)
    run(*command, tmp_path / "whole", "--seed", 7)
    assert len(done) == 2 * in_both_runs > 4
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "whole")

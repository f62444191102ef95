"""Every public feature through Python and the command line, at the usual size and at ten times it.

python benchmarks/everything.py [python] [commands] [cold] [1x] [10x]

Linux only, because it resets a process's peak memory between features.
"""

import json
import logging
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, peak_megabytes, print_table, run_command, timed

from sportsbayes import data_io, diagnostics, models, workflows
from sportsbayes.diagnostics.plots.style import render

SCALES = (1, 10)
SEED = 2718
GAMMA = {"mu": 0.2, "sigma": 0.1}


class Windy(models.CompositePoisson):
    def rates(self, matches):
        import pymc as pm

        factor = pm.math.exp(pm.Normal("wind", 0, 0.1) * matches["wind"].to_numpy())
        return super().rates(matches) * factor[:, None]


def write_inputs(folder, scale):
    """Tournaments of 120 players, and 20-team leagues with three seasons each."""
    folder.mkdir()
    tournaments = [
        models.simulate_putts(120, tournament=f"Open {n}", seed=SEED + n) for n in range(scale)
    ]
    pd.concat(tournaments).to_csv(folder / "putts.csv", index=False)
    history = models.simulate_matches(
        teams=20 * scale, divisions=scale, seasons=3, unplayed=0.5, seed=SEED
    )
    history["wind"] = np.random.default_rng(SEED).gamma(3, 4, len(history))
    history = with_prices(history)
    history.to_csv(folder / "history.csv", index=False)
    models.latest_season(history).to_csv(folder / "season.csv", index=False)
    games = models.simulate_matches("ultimate", teams=24 * scale, divisions=4 * scale, seed=SEED)
    models.season_totals(games).to_csv(folder / "totals.csv", index=False)
    rounds = models.simulate_rounds(150 * scale, 30 * min(scale, 3), 120 * scale, seed=SEED)
    rounds.to_csv(folder / "rounds.csv", index=False)
    (folder / "field.txt").write_text("\n".join(rounds["player"].unique()[:120]))
    (folder / "last_events.txt").write_text(f"{rounds['date'].unique()[-10]:%Y-%m-%d}")
    header, *strokes = (DATA / "golf/tour_championship_2011_strokes.txt").read_text().splitlines()
    years = [row.replace(";2011;", f";{2011 + n};") for n in range(scale) for row in strokes]
    (folder / "strokes.txt").write_text("\n".join([header, *years]))
    (folder / "start.txt").write_text(f"{models.latest_season(history)['date'].min():%Y-%m-%d}")


def with_prices(matches):
    """With a bookmaker who knows a little of each match."""
    lean = np.random.default_rng(SEED).normal(0.1, 0.1, len(matches))
    chances = {"home": 0.37 + lean / 2, "draw": 0.26, "away": 0.37 - lean / 2}
    return matches.assign(**{f"odds_{side}": 0.95 / p for side, p in chances.items()})


def knockout(teams):
    """The fixtures of a cup for sixteen of `teams`."""
    sides = [*teams[:16], *(f"W{match}" for match in range(1, 15))]
    return pd.DataFrame({"home": sides[::2], "away": sides[1::2]})


def plots(names, *subjects):
    def draw():
        for name in names.split():
            render(getattr(diagnostics, f"plot_{name}")(*(make() for make in subjects)), "png")

    return draw


def any_fit(name, fresh, folder):
    yield f"{name}: diagnose", lambda: diagnostics.diagnose(fresh())
    yield f"{name}: 3 chain plots", plots("traces ranks prior_posterior", fresh)
    yield f"{name}: write_report", lambda: diagnostics.write_report(fresh(), folder / "r.html")
    yield f"{name}: save", lambda: fresh().save(folder / "fit.nc")
    yield f"{name}: load", lambda: models.load(folder / "fit.nc")


def uncached(fit):
    """A maker of copies that share only the fit's draws and convergence table, as after `fit`."""

    def fresh():
        copy = replace(fit)
        vars(copy)["convergence"] = fit.convergence
        return copy

    return fresh


def putting(folder):
    yield "read_putts: ShotLink", lambda: data_io.read_putts(folder / "strokes.txt")
    putts = yield "read_putts: tidy", lambda: data_io.read_putts(folder / "putts.csv")
    spec = models.SpatialPutting
    distance = yield "distance_only: fit", lambda: spec.distance_only().fit(putts, seed=1)
    yield "yousefi: fit", lambda: spec.yousefi().fit(putts, seed=1).converged
    changed = spec(covariates=("x",), covariance="matern52", sigma=models.Prior("Gamma", **GAMMA))
    yield "pooled with options: fit", lambda: changed.fit(putts, seed=1).converged
    fresh = uncached((yield "pooled: fit", lambda: spec().fit(putts, seed=1)))
    yield "pooled: predict every putt", lambda: fresh().predict(putts)
    yield "pooled: strokes_gained", lambda: fresh().strokes_gained()
    yield "pooled: skill", lambda: fresh().skill()
    yield "pooled: by_distance", lambda: fresh().by_distance()
    yield "pooled: greens and pins", lambda: (fresh().greens(), fresh().pins())
    yield "pooled: where_to_leave", lambda: fresh().where_to_leave()
    yield "pooled: log_likelihood", lambda: fresh().log_likelihood()
    yield "pooled: posterior_predictive", lambda: fresh().posterior_predictive()
    yield "pooled: compare", lambda: diagnostics.compare({"a": fresh(), "b": distance})
    yield "pooled: direction_effect", lambda: diagnostics.direction_effect(fresh())
    yield "pooled: 5 green plots", plots("green slices betas expected_putts directions", fresh)
    yield "pooled: 4 other plots", plots("curve leaderboard putt_rates statistics", fresh)
    yield from any_fit("pooled", fresh, folder)


def any_goals_fit(name, fresh, folder):
    yield f"{name}: ratings", lambda: (fresh().ratings(), fresh().rank_probabilities())
    yield f"{name}: predict half a season", lambda: fresh().predict()
    yield f"{name}: markets", lambda: fresh().markets()
    table = yield f"{name}: simulate_season", lambda: fresh().simulate_season(seed=1)
    yield f"{name}: a cup", lambda: fresh().simulate_tournament(knockout(table["team"]), seed=1)
    yield f"{name}: plot_season", plots("season", lambda: table)
    yield f"{name}: 4 plots", plots("strength home_advantage offence_defence score_check", fresh)
    yield from any_fit(name, fresh, folder)


def goals(folder):
    season = yield (
        "read_matches",
        lambda: data_io.read_matches(folder / "season.csv", keep=["wind"]),
    )
    totals = yield "read_totals", lambda: data_io.read_totals(folder / "totals.csv")
    yield "simplified: fit to totals", lambda: models.SimplifiedPoisson().fit(totals, seed=1)
    other = yield "simplified: fit", lambda: models.SimplifiedPoisson().fit(season, seed=1)
    fresh = uncached(
        (yield "composite: fit", lambda: models.CompositePoisson().fit(season, seed=1))
    )
    covariate = models.CompositePoisson(covariates=("wind",))
    yield "composite with a covariate: fit", lambda: covariate.fit(season, seed=1).effects()
    hooked = yield "composite with a hook: fit", lambda: Windy().fit(season, seed=1)
    yield "composite with a hook: markets", lambda: replace(hooked).markets()
    start = season["date"][season["home_score"].notna()].max() - pd.Timedelta(weeks=8)
    yield "composite: backtest", lambda: workflows.backtest(fresh().spec, season, start, seed=1)
    yield "composite: add_log_prior", lambda: fresh().add_log_prior()
    yield "composite: compare", lambda: diagnostics.compare({"a": fresh(), "b": other})
    yield "composite: add_prior_predictive", lambda: fresh().add_prior_predictive()
    yield from any_goals_fit("composite", fresh, folder)


def dynamic(folder):
    history, spec = data_io.read_matches(folder / "history.csv"), models.DynamicRatings()
    fresh = uncached((yield "dynamic: fit three seasons", lambda: spec.fit(history, seed=1)))
    rested = models.DynamicRatings(covariates=("rest",))
    yield "dynamic with rest: fit", lambda: rested.fit(history, seed=1).effects()
    yield "dynamic: history", lambda: fresh().history()
    yield "dynamic: edges", lambda: workflows.edges(fresh(), history[history["home_score"].isna()])
    yield "dynamic: plot_ratings_history", plots("ratings_history", fresh)
    yield from any_goals_fit("dynamic", fresh, folder)
    start = (folder / "start.txt").read_text()
    scored = yield "dynamic: backtest", lambda: workflows.backtest(spec, history, start, seed=1)
    yield "dynamic: daily backtest", lambda: workflows.backtest(spec, history, start, every="day")
    yield "score_markets", lambda: diagnostics.score_markets(scored, by="season")
    yield "betting_record", lambda: diagnostics.betting_record(scored)
    yield "plot_calibration", plots("calibration", lambda: scored)


def golfers(folder):
    rounds = yield "read_rounds", lambda: data_io.read_rounds(folder / "rounds.csv")
    spec, start = models.PlayerRatings(), (folder / "last_events.txt").read_text()
    fresh = uncached((yield "players: fit", lambda: spec.fit(rounds, seed=1)))
    yield "players: ratings", lambda: fresh().ratings()
    yield "players: history", lambda: fresh().history(rounds["player"].unique()[:5])
    yield "players: predict", lambda: fresh().predict(folder / "field.txt")
    yield "players: backtest", lambda: workflows.backtest(spec, rounds, start, seed=1)
    yield from any_fit("players", fresh, folder)


def measure(features, folder):
    """Each feature's first call in this process, its second, and the peak memory meanwhile."""
    logging.disable(logging.WARNING)
    jobs, measured, result = features(folder), {}, None
    while True:
        try:
            name, job = jobs.send(result)
        except StopIteration:
            return measured
        Path("/proc/self/clear_refs").write_text("5")
        first = timed(job).cpu
        result, _, again = timed(job)
        measured[name] = f"{first:.2f} / {again:.2f}", peak_megabytes()


def in_a_new_process(features, folder):
    command = [sys.executable, __file__, "measure", features.__name__, folder]
    return json.loads(subprocess.check_output(command))


def through_python(folders):
    rows = {}
    for features in (putting, goals, dynamic, golfers):
        for scale, folder in folders.items():
            for name, (seconds, peak) in in_a_new_process(features, folder).items():
                row = rows.setdefault(name, {"Feature": name})
                row |= {f"{scale}x: first / again (CPU-s)": seconds, f"{scale}x: peak MB": peak}
    print_table(list(rows.values()))


def commands(folder):
    out, start = folder / "out", (folder / "start.txt").read_text()
    putts, season, history = (folder / f"{name}.csv" for name in ("putts", "season", "history"))
    fitting = {
        "an input error": ["goals", putts],
        "demo": ["demo"],
        "putting": ["putting", putts],
        "players": ["players", folder / "rounds.csv", "--field", folder / "field.txt"],
        "goals": ["goals", season],
        "goals --model simplified": ["goals", season, "--model", "simplified"],
        "forecast --markets": ["forecast", history, "--markets"],
        "forecast --no-report": ["forecast", history, "--no-report"],
        "backtest": ["backtest", history, "--start", start],
    }
    fits = [out / name / "fit.nc" for name in ("goals", "goals --model simplified")]
    return {
        "--help": ["--help"],
        "check": ["check", history],
        **{name: [*words, "--seed", 1, "--out", out / name] for name, words in fitting.items()},
        "report": ["report", fits[0]],
        "compare": ["compare", *fits],
    }


def through_commands(folders, cold):
    rows = {}
    for scale, folder in folders.items():
        for name, arguments in commands(folder).items():
            row = rows.setdefault(name, {"Command": name})
            if cold and scale == 1:
                with tempfile.TemporaryDirectory() as cache:
                    row["Nothing compiled (CPU-s)"] = (
                        f"{run_command(*arguments, NUMBA_CACHE_DIR=cache).cpu:.1f}"
                    )
            run = run_command(*arguments)
            flag = "" if run.status == 2 * (name == "an input error") else f" (exit {run.status})"
            row |= {
                f"{scale}x: CPU-s / wait": f"{run.cpu:.1f} / {run.wall:.1f}{flag}",
                f"{scale}x: peak MB": round(run.megabytes),
            }
    print_table(list(rows.values()))


def main(parts):
    scales = [scale for scale in SCALES if f"{scale}x" in parts] or SCALES
    with tempfile.TemporaryDirectory() as scratch:
        folders = {scale: Path(scratch) / f"{scale}x" for scale in scales}
        for scale, folder in folders.items():
            write_inputs(folder, scale)
        if "python" in parts:
            through_python(folders)
        if "commands" in parts:
            through_commands(folders, cold="cold" in parts)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["measure", features, folder]:
            print(json.dumps(measure(globals()[features], Path(folder))))
        case parts:
            main(parts or ["python", "commands", "cold"])

"""Invented files for the readers' tests."""

import itertools

import numpy as np
import pandas as pd

MATCHES = """date,home,away,home_score,away_score,home_xg,away_xg
2023-08-05,Atlético Norte,NA,2,1,1.25,0.5
2023-08-19,None,1860,0,0,0.75,1.125
2023-09-23,1860,Atlético Norte,1,4,0.9,2.75
2024-01-13,NA,None,,,,
"""
PUTTS = """tournament,round,hole,player,x,y,putts
Spring Open,1,1,José Núñez,8.125,-12.5,2
Spring Open,1,1,NA,-16.25,-0.375,2
Spring Open,1,2,José Núñez,1.5,2.25,1
Spring Open,2,2,None,-31.75,22.5,3
"""
TOTALS = """Team,Division,GP,W,L,PF,PA
Montréal Owls,East,14,9,5,392,338
NA,East,14,5,9,338,392
1860,West,14,7,7,300,300
"""


def league(start="2022-08-06", teams="ABCDEF", step=9, pauses=()):
    """A double round robin, a match every `step` days; `pauses` are (after match, days)."""
    names = [f"Club {team}" if len(team) == 1 else team for team in teams]
    count = len(names)
    pairs = [(names[i], names[(i + k) % count]) for k in range(1, count) for i in range(count)]
    days = np.arange(len(pairs)) * step
    for after, length in pauses:
        days[after:] += length
    goals = np.random.default_rng(0).poisson(1.4, (2, len(pairs)))
    table = pd.DataFrame(pairs, columns=["home", "away"])
    dates = pd.Timestamp(start) + pd.to_timedelta(days, unit="D")
    return table.assign(date=dates, home_score=goals[0], away_score=goals[1])


def stroke_export(spots, pin=(9000.0, 5000.0), **labels):
    """One green of a ShotLink export: from each spot, a player putts to 2 ft and holes out."""
    green = {"Year": 2030, "Tourn.#": 10, "Tournament Name": "Spring Open", "Course #": 7}
    green |= {"Course Name": "Heath", "Round": 1, "Hole": 3} | labels
    rows = []
    for number, spot in enumerate(spots):
        close = 2 * np.array(spot) / np.hypot(*spot)
        inches = [6000, *(round(12 * np.hypot(*at) - 2.125) for at in (spot, close)), 0]
        ends = [np.add(pin, spot), np.add(pin, close), (0, 0)]
        for shot, (before, after) in enumerate(itertools.pairwise(inches)):
            rows.append(
                green
                | {
                    "Player #": f"{number + 1:05d}",
                    "Player First Name": "Sam",
                    "Player Last Name": f"Roe {number + 1}",
                    "Shot": 10 * shot + 10,
                    "Shot Type(S/P/D)": "S",
                    "# of Strokes": 1,
                    "From Location(Scorer)": "Green" if shot else "Tee Box",
                    "To Location(Scorer)": "Green",
                    "Distance to Pin": before,
                    "In the Hole Flag": "N" if after else "Y",
                    "Distance to Hole after the Shot": after,
                    "X Coordinate": f"{ends[shot][0]:,.4f}",
                    "Y Coordinate": f"{ends[shot][1]:,.4f}",
                }
            )
    return pd.DataFrame(rows)

"""The PyMC model: a round is its difficulty, less the player's skill and form, plus noise."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ..sampling.kernels.tabulating import declare_prior
from .design import COEFFICIENTS, SCALES, Design


def declare(design: Design) -> pm.Model:
    """Skill is a random walk for each player, and form is drawn afresh for each event."""
    rows, years = design.rows, design.nodes["years"].to_numpy()
    with pm.Model(coords=design.coords) as model:
        sigma, sigma_skill, sigma_drift, sigma_form = (
            declare_prior(design.priors[name], name) for name in SCALES
        )
        coefficients = [
            declare_prior(design.priors[name], name, positive=False) for name in COEFFICIENTS
        ]
        difficulty = design.difficulty_prior.declare("difficulty", "round_of_play")

        step_sd = sigma_skill * design.is_first + sigma_drift * np.sqrt(years)
        steps = pt.dot(design.expected_steps, pt.stack(coefficients))
        path = design.along_paths(steps + step_sd * pm.Normal("skill_steps", dims="node"))
        form = sigma_form * pm.Normal("form_steps", dims="node")

        level = pm.Deterministic("level", pt.dot(path[design.present], design.field_weights))
        pm.Deterministic("skill", path[design.present] - level, dims="player")
        pm.Normal(
            "score",
            difficulty[rows["round_of_play"].to_numpy()] - (path + form)[rows["node"].to_numpy()],
            sigma / np.sqrt(rows["rounds"].to_numpy()),
            observed=rows["score"].to_numpy(),
            dims="observation",
        )
    return model

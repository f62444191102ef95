"""Which score law each match has: its pool's, or its competition's own."""

from typing import Any

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..inputs.timeline import Schedule
from .scores import ScoreLaw


def pool_law(design: Design, hyperparameters: Hyperparameters) -> ScoreLaw:
    """The law of every competition that has none of its own."""
    learned = {name: hyperparameters[name] for name in ScoreLaw._fields if name in hyperparameters}
    sport = design.sport
    return ScoreLaw(**learned, **sport.curve._asdict(), narrow=sport.narrow, margins=sport.margins)


def score_law(
    design: Design,
    hyperparameters: Hyperparameters,
    draw: Any = 0.0,
    fixtures: Schedule | None = None,
) -> ScoreLaw:
    """The law of each of `fixtures`, or else of each match, given the `draw` channel in it."""
    law = pool_law(design, {**design.fixed, **hyperparameters})
    law = law._replace(ties=law.ties + draw)
    if not design.sport.own_laws:
        return law
    each = design.laws(fixtures)
    pooled, normal = 1.0 * ~each.own, 1.0 * (each.own & ~each.counts)
    return law._replace(
        ties=pooled * law.ties + each.own * each.ties,
        low_scores=law.low_scores * (1.0 * each.counts),
        shared=law.shared * (1.0 * each.counts),
        strength_noise=pooled * law.strength_noise + normal * each.strength_noise,
        tempo_noise=pooled * law.tempo_noise + normal * each.tempo_noise,
    )

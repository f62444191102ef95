"""What a dynamic fit's diagnosis says of its optimiser and its forecasts."""

from sportsbayes.diagnostics import diagnose
from sportsbayes.models import DynamicFit


def test_a_sound_fit_passes_both(dynamic):
    checks = diagnose(dynamic).checks
    assert (checks["optimiser"].verdict, checks["one_step_ahead"].verdict) == ("pass", "pass")


def test_a_search_that_stopped_short_and_forecasts_that_are_off_are_named(dynamic, monkeypatch):
    stopped, off = dynamic.optimiser.assign(converged=False), dynamic.one_step_ahead().assign(z=5)
    monkeypatch.setattr(DynamicFit, "optimiser", property(lambda fit: stopped))
    monkeypatch.setattr(DynamicFit, "one_step_ahead", lambda fit: off)
    diagnosis = diagnose(dynamic)
    assert not diagnosis.converged
    assert "stopped short" in diagnosis.advice
    assert off["statistic"][0] in diagnosis.checks["one_step_ahead"].sentence

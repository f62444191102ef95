"""What the maps of one green share. Places are x + iy, in feet from its pin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.spatial import KDTree

from sportsbayes.data_io.errors import OptionError
from sportsbayes.data_io.golf import surfaces
from sportsbayes.models import PuttingFit

from ..families.putting import Putting
from .style import INK, Look, literal, panel

# Feet from a ball, within which a place is taken to be on the green.
_NEAR = 10.0
_NOT_OF_A_SPOT = ["x", "y", "distance", "player", "player_id", "putts", "strokes"]


@dataclass(frozen=True)
class GreenMap:
    """`putts` were taken to this pin, and `on_surface` to any pin that is placed on its green."""

    label: str
    putts: pd.DataFrame
    on_surface: pd.DataFrame

    @classmethod
    def of(cls, fit: PuttingFit, green: str | None) -> Self:
        label, *others = Putting(fit, green=green).greens_shown
        if others:
            raise OptionError("green", f"must name one round's pin, such as {label!r}.")
        putts = fit.data[fit.design.green == fit.design.greens.index.get_loc(label)]
        keys = surfaces.surface_keys(putts)
        return cls(label, putts, fit.data[(fit.data[keys] == putts.iloc[0][keys]).all(axis=1)])

    @property
    def balls(self) -> np.ndarray:
        return self.putts["x"].to_numpy() + 1j * self.putts["y"].to_numpy()

    @property
    def reach(self) -> float:
        return max(10.0, 1.05 * np.abs(self.balls).max())

    @cached_property
    def pin(self) -> complex:
        """On the course."""
        return surfaces.pins_of(self.putts)[0]

    @cached_property
    def surface(self) -> surfaces.Surface | None:
        return surfaces.surface_under(self.on_surface) if np.isfinite(self.pin) else None

    def is_near_a_ball(self, places: np.ndarray) -> np.ndarray:
        """Balls from other rounds count too, since they also show where the green is."""
        others = surfaces.places_of(self.on_surface) - self.pin
        balls = np.r_[0, self.balls, others[np.isfinite(others)]]
        return KDTree(_pairs(balls)).query(_pairs(places))[0] <= _NEAR

    def spots(self, places: np.ndarray) -> pd.DataFrame:
        """Locations to predict for. Slopes come from the surface, and any other column that a
        model may need has its usual value on this green."""
        extra = self.putts.drop(columns=_NOT_OF_A_SPOT)
        usual = extra.mode().reindex([0]).iloc[0].to_dict()
        usual |= extra.select_dtypes("float").mean().to_dict()
        slopes = self.surface.slopes(self.pin + places, self.pin) if self.surface else {}
        return pd.DataFrame(usual | {"x": places.real, "y": places.imag} | slopes)

    def panel(self, title: str) -> tuple[Figure, Axes]:
        span = (-1.03 * self.reach, 1.03 * self.reach)
        figure, axes = panel(
            4.0, aspect="equal", xlim=span, ylim=span, xlabel="feet", ylabel="feet"
        )
        axes.set_title(f"{title} {literal(self.label, 36)}")
        axes.plot(0, 0, "+", color=INK, markersize=7, zorder=4)
        axes.locator_params(nbins=5)
        return figure, axes

    def draw_terrain(self, axes: Axes) -> None:
        """Contours in inches above the pin, and the line of approach, where they are known."""
        if self.surface:
            line = np.linspace(-self.reach, self.reach, 61)
            places = line + 1j * line[:, None]
            heights = self.surface.height(self.pin + np.append(places, 0))
            inches = 12 * (heights[:-1] - heights[-1]).reshape(places.shape)
            inches = np.ma.masked_where(~self.is_near_a_ball(places), inches)
            levels = MaxNLocator(8, steps=[1, 2, 3, 6], integer=True)
            look: Look = {"colors": INK, "linewidths": 0.5, "alpha": 0.55}
            contours = axes.contour(line, line, inches, locator=levels, **look)
            axes.clabel(contours, fontsize=6.5, fmt="%+g in")
        if "approach" in self.putts and np.isfinite(angle := self.putts["approach"].iloc[0]):
            x, y = _pairs(self.reach * np.exp(1j * np.radians(angle)))
            arrow: Look = {"arrowstyle": "-|>", "color": INK, "linewidth": 1.2}
            text: Look = {"ha": "center", "va": "center", "size": 7.5, "in_layout": False}
            text["bbox"] = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1}
            axes.annotate(
                "approach", (0.62 * x, 0.62 * y), (0.9 * x, 0.9 * y), arrowprops=arrow, **text
            )


def _pairs(places: np.ndarray) -> np.ndarray:
    return np.stack([places.real, places.imag], axis=-1)

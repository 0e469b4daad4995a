"""The timed races as bars, one panel each."""

import math

import matplotlib
from matplotlib.figure import Figure
from matplotlib.markers import CARETRIGHTBASE

from benchmarks.compare.timing import quartiles

_COLOURS = {"rolebound": "#1f63b5", "floor": "#cfd4da"}
_PEER = "#8a939e"
_LONGEST = 5
"""Times rolebound's bar. A longer one is cut short, or the rest could not be told apart."""
_NOTE = (
    "Shorter is better. Bars are medians, and lines span the middle half of the rounds. "
    "An arrow marks a bar that is cut short."
)


def draw(races, path):
    races = [race for race in races if race.unit == "µs"]
    rows = math.ceil(len(races) / 2)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10}):
        figure = Figure(figsize=(10, 2.1 * rows + 0.3), layout="constrained")
        figure.get_layout_engine().set(hspace=0.1, wspace=0.05)
        for number, race in enumerate(races, 1):
            _panel(figure.add_subplot(rows, 2, number), race)
        figure.supxlabel(_NOTE, fontsize=9, color="#555555")
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def _panel(axes, race):
    bars = [(quartiles(values), name) for name, values in race.samples.items()]
    bars.sort(key=lambda bar: bar[0][1], reverse=True)
    limit = _LONGEST * quartiles(race.samples["rolebound"])[1]
    longest = min(limit, max(high for (_, _, high), _ in bars))
    for (low, middle, high), name in bars:
        colour, end = _COLOURS.get(name, _PEER), min(high, limit)
        axes.barh(name, min(middle, limit), height=0.65, color=colour)
        if middle > limit:
            axes.plot([limit], [name], marker=CARETRIGHTBASE, markersize=8, color=colour)
            end += longest * 0.04
        else:
            axes.plot([low, end], [name, name], color="#222222", linewidth=1)
        weight = "bold" if name == "rolebound" else "normal"
        axes.text(end + longest * 0.02, name, f"{middle:,.0f} µs", va="center", weight=weight)
    axes.set_title(race.title, loc="left", fontsize=11, weight="bold")
    axes.set(xlim=(0, longest * 1.35), xticks=[])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)

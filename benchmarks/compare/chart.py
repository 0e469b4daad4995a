"""The races as bars, one panel each."""

import matplotlib
from matplotlib.figure import Figure

from benchmarks.compare.timing import quartiles

_COLOURS = {"rolebound": "#1f63b5", "floor": "#cfd4da"}
_PEER = "#8a939e"


def draw(races, path):
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10}):
        figure = Figure(figsize=(10, 5.2), layout="constrained")
        figure.get_layout_engine().set(hspace=0.1, wspace=0.05)
        for axes, race in zip(figure.subplots(2, 2).flat, races, strict=True):
            _panel(axes, race)
        note = "Shorter is better. Bars are medians, and lines span the middle half of the rounds."
        figure.supxlabel(note, fontsize=9, color="#555555")
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def _panel(axes, race):
    bars = [(quartiles(values), name) for name, values in race.samples.items()]
    bars.sort(key=lambda bar: bar[0][1], reverse=True)
    longest = max(high for (_, _, high), _ in bars)
    for (low, middle, high), name in bars:
        axes.barh(name, middle, height=0.65, color=_COLOURS.get(name, _PEER))
        axes.plot([low, high], [name, name], color="#222222", linewidth=1)
        label = f"{middle:,.{0 if race.unit == 'µs' else 1}f} {race.unit}"
        weight = "bold" if name == "rolebound" else "normal"
        axes.text(high + longest * 0.02, name, label, va="center", weight=weight)
    axes.set_title(race.title, loc="left", fontsize=11, weight="bold")
    axes.set(xlim=(0, longest * 1.28), xticks=[])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)

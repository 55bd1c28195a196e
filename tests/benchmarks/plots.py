"""Draw the plots of docs/verdicts.md from the results of `sensitivity` and `false_positives`.

python -m tests.benchmarks.plots
"""

import json

import matplotlib.pyplot as plt
import numpy as np

from tests.benchmarks import false_positives, sensitivity

CURVES = {
    "published": ("vLLM's own test", "#777777", ":"),
    "135M": ("wiremark", "#1d4e5a", "-"),
    "360M": ("wiremark, the writer as assistant", "#b26a00", "--"),
    "360M, prompt": ("the same, with the prompt", "#992b14", "-."),
}


def tokens_needed(axes):
    needed = json.loads(sensitivity.RESULTS.read_text())["vLLM Gumbel"]
    lengths = np.arange(161)
    for test, (label, colour, style) in CURVES.items():
        found = 100 * (np.array(needed[test]) <= lengths[:, None]).mean(axis=1)
        axes.plot(lengths, found, style, color=colour, label=label)
    axes.set(xlabel="Tokens from the draft's start", ylabel="Drafts found, %", xlim=(0, 160))
    axes.legend(frameon=False, loc="lower right")


def error_rates(axes):
    rates = json.loads(false_positives.RESULTS.read_text())
    for place, scheme in enumerate(false_positives.SCHEMES):
        values, counts = np.unique(rates[f"{scheme}, assisted"], return_counts=True)
        axes.scatter(100 * values, [place] * len(values), 7 * counts, "#1d4e5a", alpha=0.7)
    axes.axvline(1, color="#992b14", linestyle="--", label="the rate claimed")
    axes.set_yticks(range(len(false_positives.SCHEMES)), false_positives.SCHEMES)
    axes.set(xlabel="Honest essays with p ≤ 0.01 under one key, % (area: how many keys)")
    axes.margins(y=0.15)
    axes.invert_yaxis()
    axes.legend(frameon=False, loc="lower right")


if __name__ == "__main__":
    for draw in tokens_needed, error_rates:
        figure, axes = plt.subplots(figsize=(7, 3.4), layout="constrained")
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes)
        figure.savefig(f"docs/images/{draw.__name__.replace('_', '-')}.png", dpi=130)

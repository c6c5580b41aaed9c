"""Redraw Figs. 7, 8, 10 and 11 of Padilla and Conklin (2018), and print the figures behind them.

    python benchmarks/padilla_figures.py OUT.png [--pieces 1000] [--every-template]

Half of the pieces are drawn at low information content and half at high, on the Agnus II of the
five-voice Missa L'homme armé. As in the paper, they are measured against the whole corpus.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import contrafact as cf
from contrafact.api.composing import composing_job
from contrafact.methods.padilla.model import Model, style_table
from contrafact.methods.style import Style
from contrafact.support.arrays import Floats

TEMPLATE = "Agnus_II_69"
COLOURS = {"corpus": "tab:orange", "low": "tab:green", "high": "gold"}


def generated(style: Style, model: Model, count: int, **parameters: str) -> Floats:
    """The zero- and first-order information content of each of some new pieces."""
    job = composing_job(style, style.piece(TEMPLATE), method="padilla", parameters=parameters)
    return np.array([model.information(job(seed).score) for seed in range(count)])


def draw(model: Model, groups: dict[str, Floats], template: tuple[float, float]) -> Figure:
    figure = Figure(figsize=(11, 8), layout="constrained")
    seven, eight, ten, eleven = figure.subplots(2, 2).flat
    counts = model.counts.ravel()
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    seven.semilogy(counts[ranked])
    seven.set(title="Fig. 7. Repetitions of each slice", xlabel="rank", ylabel="repetitions")
    eight.plot(model.successor_counts().ravel()[ranked], linewidth=0.6)
    eight.set(title="Fig. 8. Different next slices", xlabel="rank", ylabel="next slices")
    for name, points in groups.items():
        ten.scatter(*points.T, s=6, color=COLOURS[name], label=name)
    ten.scatter(*template, marker="x", color="black", label=f"template, {template[1]:.2f}")
    ten.set(title="Fig. 10. Information content", xlabel="zero order", ylabel="first order")
    ten.legend()
    for name in ("low", "high"):
        eleven.hist(groups[name][:, 1], bins=30, color=COLOURS[name], label=name)
    eleven.set(title="Fig. 11. The new pieces", xlabel="first order (bits)", ylabel="pieces")
    eleven.legend()
    return figure


def try_every_template(style: Style) -> None:
    finished = unaided = 0
    for piece in style.pieces:
        try:
            notices = composing_job(style, piece, method="padilla")(1).notices
        except cf.ContrafactError as error:
            print(error)
            continue
        finished, unaided = finished + 1, unaided + (not notices)
    print(f"Of {len(style)} templates, {finished} give a piece, {unaided} with no back-off.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--pieces", type=int, default=1000)
    parser.add_argument("--every-template", action="store_true")
    arguments = parser.parse_args()
    style = cf.learn("palestrina")
    model = Model(style_table(style), np.ones(len(style), dtype=bool))
    template = model.information(style.piece(TEMPLATE))
    groups = {"corpus": np.array([model.information(piece) for piece in style.pieces])}
    for mode in ("low", "high"):
        groups[mode] = generated(style, model, arguments.pieces // 2, information=mode)
    draw(model, groups, template).savefig(arguments.picture, dpi=110)

    print(f"{model.counts.sum()} slices, {np.count_nonzero(model.counts)} different")
    print(f"At most {model.successor_counts().max()} different next slices")
    print(f"First-order information content of the template: {template[1]:.2f}")
    for search in ("exact", "backtracking"):
        groups[search] = generated(style, model, arguments.pieces // 10, search=search)
    for name, points in groups.items():
        print(
            f"{name}: {points[:, 1].mean():.2f} ± {points[:, 1].std():.2f} ({len(points)} pieces)"
        )
    if arguments.every_template:
        try_every_template(style)


if __name__ == "__main__":
    main()

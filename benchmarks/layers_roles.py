"""Measure the note model of `layers` in each of its roles, with the summary judge.

python benchmarks/layers_roles.py [STYLE] [PASSAGES] [ROLE...]
"""

import sys
from functools import partial

import numpy as np

import contrafact as cf
from contrafact.methods.brief import Brief
from contrafact.methods.layers.composing import prepare_compose
from contrafact.methods.layers.settings import DEFAULT_SETTINGS, SearchSettings

SCRIPTED = DEFAULT_SETTINGS._replace(exemplar_share=1.0, quotation_share=1.0, development_share=1.0)
#: In the first two roles, the model still writes the pitches that do not fit the new chords.
ROLES = {
    "unscored": SCRIPTED._replace(surprisal_weight=0.0),
    "scorer": SCRIPTED,
    "default": DEFAULT_SETTINGS,
    "alone": DEFAULT_SETTINGS._replace(exemplar_share=0.0, development_share=0.0),
}


def compose_piece(
    settings: SearchSettings, style: cf.Style, template: cf.Score, seed: int
) -> cf.Composition:
    """Compose on `template` with `settings`, and without the copying guard."""
    return prepare_compose(style, Brief(template, guard=False), settings)(
        np.random.default_rng(seed)
    )


def main(name: str = "chopin-mazurkas", passage_count: str = "80", *roles: str) -> None:
    """Print the AUC of each of `roles`, by default all."""
    for role in roles or ROLES:
        generator = partial(compose_piece, ROLES[role])
        (report,) = cf.evaluate(name, generator, passages=int(passage_count)).methods
        print(f"{role}: {report.summary_judge.auc:.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The `layers` method: a beam search over (bar, part) cells, with a pretrained note model.

`cells` describes a template as a table of cells, and `controls` turns that into a `Task`, which
`modes`, `endings`, `gaps` and `symbols` amend and `harmonic_plan` gives chords. `search` writes the
cells from left to right: `candidates` proposes several ways to write each, `decoding` samples them
from the transformer in `network`, and `costs` compares them with the template's form. `repair`
rewrites the cells that the copying guard refuses, and `assembly` and `provenance` build the result.
"""

from contrafact.methods.layers.composing import prepare_compose
from contrafact.methods.layers.filling import prepare_fill
from contrafact.methods.layers.style_index import get_style_index
from contrafact.methods.registry import Method

LAYERS = Method(
    prepare_compose,
    frozenset({"form", "keep", "loop", "adventure", "guard", "key"}),
    prepare_fill,
    get_style_index,
)

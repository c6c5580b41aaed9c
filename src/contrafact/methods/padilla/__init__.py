"""Two-voice imitative counterpoint, after Padilla and Conklin (2018).

`duos` slices the outer voices, and `model` counts how slices follow one another. `rules` says what
the template asks of each voice, `graph` turns that into a chain, and `search` draws from it.
`descant` is the paper's Fig. 9, a free upper voice. `composing` puts them together.
"""

from contrafact.methods.padilla.composing import prepare
from contrafact.methods.padilla.model import style_table
from contrafact.methods.registry import Method

PADILLA = Method(prepare, frozenset({"parameters", "strict"}), learn=style_table)

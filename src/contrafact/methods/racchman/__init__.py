"""Racchman and Racchmaninof, after Collins, Laney, Willis and Garthwaite (2016).

`segments` cuts a style into states, and `transitions` lists the moves that one template may use.
`walk` runs the constrained chain in one direction and `realisation` turns its path into notes.
`passage` joins a forward and a backward half. `plan` orders passages and copies, and `composing`
carries the plan out.
"""

from functools import partial

from contrafact.methods.racchman.composing import prepare
from contrafact.methods.registry import Method

_CONTROLS = frozenset({"parameters", "strict"})

RACCHMAN = Method(partial(prepare, inherit=False), _CONTROLS)
RACCHMANINOF = Method(partial(prepare, inherit=True), _CONTROLS)

"""The parameters of Racchman and Racchmaninof under the paper's names, and its presets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from contrafact.methods.parameters import configured
from contrafact.support.errors import RequestError


@dataclass(frozen=True)
class Parameters:
    """The defaults are the paper's System A. docs/papers.md explains each one."""

    c_term: int = 10
    c_src: int = 4
    c_min: float = 19.0
    c_max: float = 19.0
    c_bar: float = 19.0
    c_prob: float = 0.2
    c_beat: float = 12.0
    c_for: int = 3
    c_back: int = 3
    sources: bool = True
    range: bool = True
    likelihood: bool = True
    states: str = "spacing"
    phrases: int = 3
    passage_bars: int = 16
    respell: bool = True

    def __post_init__(self) -> None:
        if self.states not in ("spacing", "key"):
            raise RequestError(f"states must be spacing or key, not {self.states!r}.")
        for name, (least, most) in _LIMITS.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise RequestError(f"{name} runs from {least} to {most}, not {value}.")


_LIMITS = {
    "c_term": (1, 100),
    "c_src": (2, 1000),
    "c_min": (0, 128),
    "c_max": (0, 128),
    "c_bar": (0, 128),
    "c_prob": (0, 1),
    "c_beat": (0, 1000),
    "c_for": (1, 20),
    "c_back": (0, 20),
    "phrases": (1, 1000),
    "passage_bars": (1, 1000),
}

_UNCONSTRAINED = Parameters(range=False, likelihood=False)

PRESETS = {
    "A": Parameters(),
    "B": Parameters(c_min=31.0, c_max=31.0, c_bar=31.0, c_prob=1.0),
    "B*": Parameters(c_min=24.0, c_max=24.0, c_bar=24.0),
    "figure-7": replace(_UNCONSTRAINED, sources=False, c_for=1, c_back=0),
    "figure-8": Parameters(
        c_src=3, c_min=7.0, c_max=7.0, c_bar=12.0, c_prob=0.1, c_for=1, c_back=0
    ),
    "figure-9": Parameters(c_min=10.0, c_max=10.0, c_bar=16.0, c_prob=0.15, c_for=2, c_back=2),
    "figure-12": Parameters(c_min=12.0, c_max=12.0, c_bar=19.0),
    "2015": replace(_UNCONSTRAINED, states="key"),
}


def read_parameters(given: Mapping[str, object], default_preset: str) -> Parameters:
    """The preset that `given` names, with its other entries changed."""
    name = str(given.get("preset", default_preset)).strip()
    presets = {key.lower(): preset for key, preset in PRESETS.items()}
    if name.lower() not in presets:
        raise RequestError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
    return configured(presets[name.lower()], {k: v for k, v in given.items() if k != "preset"})

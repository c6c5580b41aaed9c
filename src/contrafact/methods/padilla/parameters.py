"""The parameters of Padilla and Conklin's method."""

from dataclasses import dataclass

from contrafact.methods.padilla.descant import LEVELS
from contrafact.methods.padilla.search import INFORMATION
from contrafact.support.errors import RequestError

_CHOICES = {
    "search": ("exact", "backtracking"),
    "information": INFORMATION,
    "lower": ("patterns", *LEVELS),
}


@dataclass(frozen=True)
class Parameters:
    """docs/papers.md explains each one."""

    search: str = "exact"
    information: str = "any"
    lower: str = "patterns"
    patterns: bool = True
    gap: int = 0

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise RequestError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")

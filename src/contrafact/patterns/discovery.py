"""Pattern discovery by name, and the form that patterns give a piece."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, get_args

from contrafact.patterns import geometric
from contrafact.patterns.form import Form, Occurrence, Pattern, Span
from contrafact.patterns.inheritance import inherited_patterns
from contrafact.patterns.limits import check_size
from contrafact.patterns.listing import sole_part
from contrafact.patterns.points import PitchKind
from contrafact.patterns.sequential import sequential_patterns
from contrafact.patterns.sequential_mining import MAX_GAP
from contrafact.patterns.themes import find_themes
from contrafact.score import Score
from contrafact.support.arrays import Ints
from contrafact.support.errors import RequestError

DEFAULT_ALGORITHM = "themes"
_FINEST_COMPACTNESS = 1000


class Discovery(NamedTuple):
    """Patterns, best first. The sequential algorithm adds a `cover` of those that share no note."""

    patterns: Sequence[Pattern]
    cover: Sequence[Pattern] | None = None


class _Algorithm(NamedTuple):
    find: Callable[..., Any]
    options: tuple[str, ...] = ()


def _sequential(score: Score, gap: int = 0, background: Ints | None = None) -> Discovery:
    return Discovery(*sequential_patterns(score, background, gap))


_ALGORITHMS = {
    "themes": _Algorithm(find_themes),
    "sia": _Algorithm(geometric.sia, ("pitch",)),
    "siatec": _Algorithm(geometric.siatec, ("pitch",)),
    "siact": _Algorithm(geometric.siact, ("pitch", "compactness", "size")),
    "cosiatec": _Algorithm(geometric.cosiatec, ("pitch",)),
    "inherited": _Algorithm(inherited_patterns, ("compactness", "size")),
    "sequential": _Algorithm(_sequential, ("gap", "background")),
}


def discover(score: Score, algorithm: str = DEFAULT_ALGORITHM) -> Sequence[Pattern]:
    """The patterns of a score, best first."""
    return run_algorithm(score, algorithm, checked_options(algorithm, {})).patterns


def run_algorithm(score: Score, algorithm: str, options: Mapping[str, object]) -> Discovery:
    """Run an algorithm with options that `checked_options` has passed."""
    check_size(score, algorithm)
    try:
        found = _ALGORITHMS[algorithm].find(score, **options)
    except RequestError as error:
        raise RequestError(f"{score.label}: {error}") from error
    return found if isinstance(found, Discovery) else Discovery(found)


def checked_options(algorithm: str, options: Mapping[str, object]) -> dict[str, object]:
    """The options that are not None, refusing any that the algorithm lacks or cannot use."""
    if not isinstance(algorithm, str) or algorithm not in _ALGORITHMS:
        raise RequestError(
            f"There is no algorithm {algorithm!r}. Choose from {', '.join(_ALGORITHMS)}."
        )
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        if name not in _ALGORITHMS[algorithm].options:
            takers = " or ".join(key for key, entry in _ALGORITHMS.items() if name in entry.options)
            raise RequestError(f"--{name} means nothing to {algorithm}. Use --algorithm {takers}.")
    if given.get("pitch", "diatonic") not in get_args(PitchKind.__value__):
        kinds = ", ".join(get_args(PitchKind.__value__))
        raise RequestError(f"--pitch must be one of {kinds}, not {given['pitch']!r}.")
    for name, allowed in (("size", range(2, 10_001)), ("gap", range(MAX_GAP + 1))):
        value = given.get(name, allowed[0])
        if not isinstance(value, int) or value not in allowed:
            raise RequestError(f"--{name} runs from {allowed[0]} to {allowed[-1]}, not {value!r}.")
    if "compactness" in given:
        given["compactness"] = _compactness(given["compactness"])
    return given


def _compactness(value: object) -> Fraction:
    top, slash, bottom = str(value).partition("/")
    try:
        share = float(top) / float(bottom if slash else 1)
    except ValueError, ZeroDivisionError:
        share = 0
    if not 0 < share <= 1:
        raise RequestError(f"--compactness is above 0 and at most 1, like 2/3; not {value!r}.")
    return Fraction(share).limit_denominator(_FINEST_COMPACTNESS)


def form_of(score: Score, patterns: Sequence[Pattern] | None = None) -> Form:
    """Where the patterns lie, without their notes; by default, those that `discover` finds."""
    found = discover(score) if patterns is None else patterns
    return Form(tuple(tuple(_span(score, each) for each in one.occurrences) for one in found))


def _span(score: Score, found: Occurrence) -> Span:
    start, end = score.crotchets(found.start), score.crotchets(found.end)
    return Span(start, end, found.semitones, found.steps, found.exact, sole_part(score, found))

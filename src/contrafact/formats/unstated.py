"""What to assume where a file does not say, or says only what its editor writes by default."""

from collections import Counter
from collections.abc import Iterable

from contrafact.score import Metre
from contrafact.support.progress import notify

_MOST_QUAVERS_A_BAR = 32


def announce_metre(filename: str, metre: Metre) -> None:
    """Tell the user that a metre was assumed."""
    notify(f"{filename} gives no metre, so {metre} is assumed. Set another with --metre.")


def metre_of_lengths(lengths: Iterable[int], resolution: int) -> Metre:
    """The metre of the commonest bar length, if that is a whole number of quavers; else 4/4."""
    counts = Counter(lengths)
    usual = max(counts, key=lambda length: (counts[length], length), default=0)
    quavers, remainder = divmod(2 * usual, resolution)
    if remainder or not 2 <= quavers <= _MOST_QUAVERS_A_BAR:
        return Metre(4, 4)
    return Metre(quavers, 8) if quavers % 2 else Metre(quavers // 2, 4)

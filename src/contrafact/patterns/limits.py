"""How much music each algorithm takes. Within these it answers in a minute or so at worst."""

from contrafact.score import Score
from contrafact.support.errors import RequestError

#: The algorithms, the default first, and the most notes for each.
MOST_NOTES = {
    "themes": 100_000,
    "sia": 12_000,
    "siatec": 8_000,
    "siact": 50_000,
    "cosiatec": 5_000,
    "inherited": 50_000,
    "sequential": 100_000,
}


class TooRepetitiveError(RequestError):
    """Nearly everything in the music recurs nearly everywhere, as in one endless ostinato."""

    def __str__(self) -> str:
        return (
            "The music repeats itself too much to list every occurrence of every pattern. "
            "Take fewer bars with --bars, or use the algorithm themes."
        )


def check_size(score: Score, algorithm: str) -> None:
    """Refuse a score that the algorithm would take too long over."""
    if len(score.notes) > MOST_NOTES[algorithm]:
        others = [name for name, most in MOST_NOTES.items() if len(score.notes) <= most]
        raise RequestError(
            f"{score.label} has {len(score.notes):,} notes, and the limit for {algorithm} is "
            f"{MOST_NOTES[algorithm]:,}. Take fewer bars with --bars"
            + (f", or use one of {', '.join(others)}." if others else ".")
        )

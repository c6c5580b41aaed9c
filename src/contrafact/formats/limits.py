"""How much a file may hold. Each limit is far above a symphony movement."""

from contrafact.support.errors import ReadError

MAX_FILE_BYTES = 64 << 20
MAX_UNPACKED_BYTES = 128 << 20
MAX_ABC_BYTES = 16 << 20
MAX_MIDI_BYTES = 8 << 20
MAX_XML_TAGS = 8_000_000
MAX_LINES = 2_000_000
MAX_NOTES = 500_000
MAX_SOUNDING = 300
MAX_BARS = 20_000
MAX_CROTCHETS = 200_000
MAX_PARTS = 128
MAX_VOICES = 64
MAX_RESOLUTION = 10_000_000
MAX_TUNES = 50_000
MAX_TUNE_CHARACTERS = 1_000_000
MAX_TUNEBOOK_NOTES = 8_000_000
MAX_METRE_NUMBER = 256
MAX_TEMPO = 2_000
HIGHEST_MIDI = 127


def check_limit(count: int, limit: int, things: str, place: str) -> None:
    """Refuse more than `limit` things. `place` names the file, and the line or bar if known."""
    if count > limit:
        raise ReadError(f"{place} is over the limit of {limit:,} {things}. Split it up.")


def check_resolution(resolution: int, place: str) -> None:
    """Refuse rhythms that need too fine a grid."""
    if resolution > MAX_RESOLUTION:
        raise ReadError(
            f"{place} divides the crotchet into more than the limit of {MAX_RESOLUTION:,} ticks. "
            "Quantise it, or simplify its tuplets."
        )

"""Making a study's folder from its recipe."""

import secrets
from collections import Counter
from functools import partial
from pathlib import Path, PureWindowsPath
from random import Random
from statistics import median_low
from typing import Any

from contrafact import __version__
from contrafact.api.composing import seeds_from
from contrafact.api.loading import learn
from contrafact.api.writing import encode
from contrafact.formats.notation.tempo import Clock
from contrafact.formats.notation.xml_notes import xml_text
from contrafact.methods.composition import Composition
from contrafact.methods.registry import default_method
from contrafact.methods.style import Style
from contrafact.score import Score
from contrafact.study import stimuli
from contrafact.study.casting import Entry, cast
from contrafact.study.manifest import (
    MANIFEST_NAME,
    Stimulus,
    Study,
    audio_path,
    open_study,
    score_path,
)
from contrafact.study.recipe import LONGEST_SECONDS, Recipe, Source, read_recipe
from contrafact.study.stimuli import RING_SECONDS, Playing
from contrafact.study.storage import DATABASE_NAME, count_listeners
from contrafact.support.errors import ReadError, RequestError, WriteError
from contrafact.support.files import write_atomically
from contrafact.support.parallel import parallel_map

_NOTE_COUNTS = (2, 3, 4, 5)
_FADE_SHARE = 9 / 45
_ID_PREFIXES = {"main": "s", "practice": "warm-up-", "example": "example-"}
_GENRES = {
    "chopin-mazurkas": "Chopin mazurka",
    "bach-chorales": "Bach chorale",
    "palestrina": "Palestrina",
    "scarlatti-sonatas": "Scarlatti sonata",
    "mozart-sonatas": "Mozart sonata",
}


def new_study(path: Path, folder: Path, *, force: bool = False) -> Study:
    """Make the study that a TOML file describes. One that has had listeners is never replaced."""
    _check_folder(folder, force)
    recipe = read_recipe(path)
    style = learn(stimuli.near(path.parent, recipe.style), metre=recipe.metre)
    recipe = _completed(recipe, style)
    playing = _playing(recipe, path.parent)
    try:
        pieces, model = cast(recipe, style, path.parent, Random(recipe.seed))
        described, jobs = _excerpts(pieces, recipe, playing)
    except RequestError as error:
        raise RequestError(f"{path}: {error}") from error
    _measure(recipe, described, [score for score, _, _ in jobs])
    checks = {f"check-{count}": count for count in _NOTE_COUNTS}
    files = {
        audio_path(folder, name): stimuli.sound_check(n, playing) for name, n in checks.items()
    }
    rendered = parallel_map(partial(_render, playing), jobs, "Recording stimuli")
    for (audio, notation), stimulus in zip(rendered, described, strict=True):
        files[audio_path(folder, stimulus.id)] = audio
        files[score_path(folder, stimulus.id)] = notation
    study = Study(
        **recipe.model_dump(include=set(Study.model_fields)),
        id=secrets.token_hex(8),
        made_by=f"contrafact {__version__}",
        stimuli=described,
        sound_checks=checks,
        learned_from=[xml_text(piece.name) for piece in model.pieces if model is not style],
        recipe=_dump_recipe(recipe),
    )
    _check_folder(folder, force)
    _write(folder, study, files)
    return study


def _dump_recipe(recipe: Recipe) -> dict[str, Any]:
    """Return the settings that the manifest records, without the user's directory layout."""
    record = recipe.model_dump(mode="json", include={"style", "seed", "sound", "sources"})
    record["style"] = _redact_path(recipe.style)
    if recipe.sound.soundfont:
        record["sound"]["soundfont"] = _redact_path(recipe.sound.soundfont)
    for source in record["sources"]:
        for key in ("scores", "templates"):
            source[key] = list(map(_redact_path, source[key]))
    return record


def _redact_path(text: str) -> str:
    """Reduce a path that leaves the recipe's directory to its last component."""
    path = PureWindowsPath(text)  # Accepts both separators.
    return path.name if path.anchor or text.startswith("~") or ".." in path.parts else text


def _check_folder(folder: Path, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise WriteError(f"{folder} is a file. Name a folder for the study with -o.")
    if count := count_listeners(folder):
        raise WriteError(
            f"{folder} holds listeners' answers ({count} so far), so it is never replaced. "
            "Name another folder with -o."
        )
    if folder.is_dir() and any(folder.iterdir()) and not force:
        raise WriteError(f"{folder} exists. Name another with -o, or replace it with --force.")


def _completed(recipe: Recipe, style: Style) -> Recipe:
    """The recipe with what it leaves out filled in from the style."""
    done = recipe.model_copy(deep=True)
    done.seed = seeds_from(recipe.seed, 1)[0]
    done.genre = recipe.genre or _GENRES.get(style.name, xml_text(style.name))
    if not recipe.sources:
        method = default_method(style)
        count = 2 if recipe.design == "original" else None
        done.sources = [Source(name=done.genre), Source(name=method, method=method, count=count)]
    done.instructions = done.wording(done.genre)
    if recipe.sound.tempo is None:
        usual = [piece for piece in style.pieces if piece.metre == next(iter(style.metres))]
        done.sound.tempo = round(median_low(Clock.of(piece).tempi[0] for piece in usual))
    return done


def _playing(recipe: Recipe, folder: Path) -> Playing:
    sound = recipe.sound
    soundfont = Path(stimuli.near(folder, sound.soundfont)) if sound.soundfont else None
    if soundfont and not soundfont.is_file():
        raise ReadError(f"There is no SoundFont {soundfont}. Check sound.soundfont.")
    return Playing(sound.tempo or 0, sound.instrument - 1, soundfont)


def _excerpts(
    pieces: list[tuple[Entry, Score | Composition]], recipe: Recipe, playing: Playing
) -> tuple[list[Stimulus], list[tuple[Score, float, float]]]:
    """Each stimulus's description, and what to record: its notes, length and fade."""
    turns: Counter[str] = Counter()
    described, jobs = [], []
    for entry, piece in pieces:
        turns[entry.role] += 1
        name = f"{_ID_PREFIXES[entry.role]}{turns[entry.role]:02}"
        seconds, fade = _timing(entry, recipe, playing)
        score = piece.score if isinstance(piece, Composition) else piece
        described.append(_stimulus(name, entry, piece, seconds))
        jobs.append((stimuli.excerpt(score, entry.length, playing), seconds, fade))
    return described, jobs


def _timing(entry: Entry, recipe: Recipe, playing: Playing) -> tuple[float, float]:
    """The length of a recording and of its fade, in seconds."""
    seconds, fade = playing.seconds(entry.length), recipe.sound.fade
    if seconds > LONGEST_SECONDS:
        raise RequestError(f"A stimulus would last over {LONGEST_SECONDS} s. Lower sound.length.")
    if entry.whole:
        return seconds + RING_SECONDS, RING_SECONDS + min(playing.seconds(fade or 0), seconds)
    return seconds, seconds * _FADE_SHARE if fade is None else min(playing.seconds(fade), seconds)


def _stimulus(name: str, entry: Entry, piece: Score | Composition, seconds: float) -> Stimulus:
    stimulus = Stimulus(
        id=name,
        role=entry.role,
        source=entry.source.name,
        category=entry.source.category or "style",
        seconds=seconds,
        trial=entry.trial,
    )
    if isinstance(piece, Score):
        return stimulus.model_copy(update={"piece": xml_text(piece.label)})
    made = {
        "method": piece.method,
        "seed": piece.seed,
        "notices": list(map(xml_text, piece.notices)),
    }
    label = xml_text((piece.template or piece.score).label)
    return stimulus.model_copy(update=made | {"piece": label})


def _measure(recipe: Recipe, described: list[Stimulus], scores: list[Score]) -> None:
    """Keep the attributes with the study, so that its report never depends on the release."""
    if recipe.design == "cat":
        main = [at for at, stimulus in enumerate(described) if stimulus.role == "main"]
        for at, attributes in zip(main, stimuli.measure([scores[at] for at in main]), strict=True):
            described[at].attributes = attributes


def _render(playing: Playing, job: tuple[Score, float, float]) -> tuple[bytes, bytes]:
    return stimuli.recording(*job, playing), encode(job[0], ".musicxml")


def _write(folder: Path, study: Study, files: dict[Path, bytes]) -> None:
    """The description goes first and comes back last: half a study cannot pass for a whole one."""
    replaced = _files_of_study(folder)
    try:
        for name in (MANIFEST_NAME, DATABASE_NAME):
            (folder / name).unlink(missing_ok=True)
        for path in replaced:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(f"Cannot write in {folder}: {error.strerror}.") from error
    for path, data in files.items():
        write_atomically(path, data, sync=True)
    write_atomically(folder / MANIFEST_NAME, study.model_dump_json(indent=2).encode(), sync=True)


def _files_of_study(folder: Path) -> list[Path]:
    """The recordings and scores of the study that is there, which could pass for the new one's."""
    try:
        old = open_study(folder)
    except ReadError:
        return []
    return [place(folder, each.id) for each in old.stimuli for place in (audio_path, score_path)]

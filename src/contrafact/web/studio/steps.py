"""How a take was made. One set of options feeds both the API call and the command line."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from contrafact.web.studio.requests import Place


class Step(BaseModel):
    """One command.

    `score` is the template of `compose` or the input of `convert`. `fill` takes the step before.
    """

    command: Literal["compose", "fill", "convert"]
    style: str | None = None
    score: Place | None = None
    options: dict[str, Any] = {}


def stated(**options: Any) -> dict[str, Any]:
    """The options that differ from leaving them out."""
    return {
        name: value
        for name, value in options.items()
        if value is not None and value is not False and value not in ("", [])
    }


def command_lines(
    steps: Sequence[Step], take: int, locate: Callable[[str], str]
) -> list[list[str]]:
    """The words of each command. `locate` turns an id into the STYLE that a command takes."""
    lines, previous = [], ""
    for number, step in enumerate(steps, 1):
        style = locate(step.style) if step.style else ""
        score = f"{locate(step.score.collection)}/{step.score.piece}" if step.score else None
        output = f"take-{take}" + f"-step-{number}" * (number < len(steps)) + ".musicxml"
        words = {
            "convert": [str(score), output],
            "compose": [style, *_flags(stated(template=score) | step.options), "-o", output],
            "fill": [style, previous, *_flags(step.options), "-o", output],
        }
        lines.append(["contrafact", step.command, *words[step.command]])
        previous = output
    return lines


def _flags(options: dict[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            words += [flag] if each is True else [flag, str(each).removesuffix(".0")]
    return words

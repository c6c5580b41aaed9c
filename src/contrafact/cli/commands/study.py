"""`contrafact study new`, `serve`, `report` and `simulate`."""

import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from contrafact.cli import options
from contrafact.cli.terminal import print_json, print_table, say
from contrafact.support.errors import RequestError
lazy from contrafact.study.answers import Answers
lazy from contrafact.study.findings import Findings

_StudyFolder = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
_HEADLINES = ("anova", "sources", "concordance", "distinguishing", "identification", "choices")


def register(app: typer.Typer) -> None:
    """Add the commands."""
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for command in (new, serve, report, simulate):
        group.command()(command)
    app.add_typer(group, name="study", help="Make, run and report a listening study.")


def new(
    recipe: Annotated[Path, typer.Argument(metavar="FILE.toml", help="What the study is.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="The folder to make. [default: FILE, beside it]",
        ),
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Compose and record a study's stimuli."""
    from contrafact.study.building import new_study
    from contrafact.support.parallel import workers

    folder = output or recipe.parent / recipe.stem
    with workers(jobs, cluster):
        study = new_study(recipe, folder, force=force)
    if as_json:
        return print_json(study.model_dump(mode="json"))
    main = study.in_role("main")
    counts = Counter((stimulus.source, stimulus.category) for stimulus in main)
    print_table(("Source", "Category", "Stimuli"), [(*key, n) for key, n in counts.items()])
    minutes = sum(stimulus.seconds for stimulus in study.stimuli) / 60
    say(
        f"\nMade {folder} with seed {study.recipe['seed']}: {minutes:.1f} minutes of music.\n"
        f"Run it with: contrafact study serve {folder}"
    )


def serve(
    folder: _StudyFolder,
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 8750,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other devices take part.")
    ] = "127.0.0.1",
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="A host name that listeners will use. Repeatable."),
    ] = None,
) -> None:
    """Run a study in the browser, until Ctrl+C."""
    import socket

    from contrafact.web import server
    from contrafact.web.application import is_loopback
    from contrafact.web.study import study_app

    public = not is_loopback(host)
    machine = f"{socket.gethostname().removesuffix('.local')}.local"
    names = [*(name or ()), host, *[machine] * public]
    app = study_app(folder, names=names, public=public)
    listener = server.listen(port, host)
    print(server.url_of(listener), flush=True)
    reach = (
        f"Other devices can take part, unencrypted, at port {listener.getsockname()[1]} of this "
        f"machine's numeric address, or of {machine}."
        if public
        else "Only this machine can open it; for phones and others, add --host 0.0.0.0."
    )
    say(f"The study is open at that address. {reach} Stop it with Ctrl+C.")
    server.serve(app, listener)


def report(
    source: Annotated[Path, typer.Argument(metavar="STUDY|FILE.csv", help="The answers.")],
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A folder, a .html page or a .csv of the answers. Repeatable. "
            "[default: NAME-report, unless --json]",
        ),
    ] = None,
    group_by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Group by this question or column.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="LISTENER", help="Leave them out. Repeatable.")
    ] = None,
    finished_only: Annotated[
        bool, typer.Option("--finished-only", help="Leave out listeners who stopped early.")
    ] = False,
    unfamiliar_only: Annotated[
        bool, typer.Option("--unfamiliar-only", help="Leave out music that was heard before.")
    ] = False,
    codes: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE.csv", help="Coded comments. [default: the report folder's]"),
    ] = None,
    attributes: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Each stimulus's attributes or score.")
    ] = None,
    scale: Annotated[
        str, typer.Option(metavar="A-B", help="The range of a CSV file's ratings.")
    ] = "1-7",
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Work out the statistics of a study, or of a CSV of ratings."""
    from contrafact.study import report as reporting
    from contrafact.study.comments import read_codes
    from contrafact.study.importing import read_attributes
    from contrafact.study.presenting import PAGE_NAME

    name = source.resolve().name if source.is_dir() else source.stem
    usual = Path(f"{name.replace('.', '-')}-report")
    paths = outputs or ([] if as_json else [usual])
    inputs = [source, *(codes or ()), *filter(None, [attributes])]
    reporting.check_report_paths(paths, force=force, keep=inputs)
    answers = _read(source, group_by, scale).selected(exclude or (), finished_only=finished_only)
    if unfamiliar_only:
        answers = answers.unfamiliar()
    if attributes:
        answers = replace(answers, attributes=read_attributes(attributes))
    coded = read_codes(codes or reporting.coding_sheets(paths) or reporting.coding_sheets([usual]))
    findings = reporting.analyse_answers(answers, coded)
    for path in paths:
        reporting.write_report(findings, path, coded)
    if as_json:
        print_json(reporting.document(findings))
    else:
        _print_headlines(findings)
    for path in paths:
        say(f"Wrote {path / PAGE_NAME if path.is_dir() else path}")


def _read(source: Path, group_by: str | None, scale: str) -> Answers:
    from contrafact.study.answers import study_answers
    from contrafact.study.importing import read_answers

    if source.is_dir():
        return study_answers(source, group_by)
    ends = re.fullmatch(r"\s*(-?\d{1,9})\s*[-–:]\s*(-?\d{1,9})\s*", scale)
    if ends is None or int(ends[1]) >= int(ends[2]):
        raise RequestError(f"{scale!r} is not a scale. Write it like 1-7 or 0-100.")
    return read_answers(source, group_by, (int(ends[1]), int(ends[2])))


def _print_headlines(findings: Findings) -> None:
    from contrafact.study.presenting import cells, sections, summary

    say("\n".join(summary(findings)), sys.stdout)
    for section in sections(findings):
        if section.table in _HEADLINES:
            print(f"\n{section.title}{' (simulated)' * findings.answers.simulated}")
            if section.table in findings.rows:
                print_table(*cells(findings.table(section.table)))
            for gap in findings.gaps.get(section.table, ()):
                say(gap, sys.stdout)


def simulate(
    folder: _StudyFolder,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.csv", help="The file to write.")
    ],
    listeners: Annotated[int, typer.Option(metavar="N", help="How many to simulate.")] = 30,
    effect: Annotated[
        float,
        typer.Option(metavar="POINTS", help="Rating points by which real pieces beat a program's."),
    ] = 1.5,
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Write the answers of simulated listeners, to try the report."""
    from contrafact.api.composing import seeds_from
    from contrafact.api.outputs import checked_paths
    from contrafact.study import simulation
    from contrafact.study.manifest import open_study
    from contrafact.study.sheets import csv_bytes
    from contrafact.support.files import write_atomically

    (output,) = checked_paths([output], [".csv"], force=force)
    seed = seeds_from(seed, 1)[0]
    answers = simulation.simulate(open_study(folder), listeners, effect, seed)
    write_atomically(output, csv_bytes(answers.tidy()), force=force)
    say(f"Wrote {output}: {listeners} simulated listeners, seed {seed}.")

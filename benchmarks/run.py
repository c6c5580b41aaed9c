"""Time every feature into a Markdown table: `python benchmarks/run.py [--large] [WORD...]`."""

import argparse
import compileall
import json
import os
import pkgutil
import re
import resource
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from importlib import import_module
from pathlib import Path

import contrafact
from contrafact.support.cache import cache_folder

from harness import CASES, DATA, SERVERS, Case, Work

_WARM_BUDGET_SECONDS = 4
#: A process inherits its parent's peak memory, so a small parent is put in between.
_THROUGH_SHELL = ("sh", "-c", '"$@"; exit $?', "sh")
_HEADER = ("Area", "Case", "Through", "First (s)", "Warm (s)", "Guide (s)", "Peak (MB)", "Peer")


def time_work(work: Work, repeats: int) -> tuple[float, float | None]:
    """The seconds that the first call takes, and the median of the later ones."""
    times: list[float] = []
    while len(times) <= repeats and sum(times[1:]) < _WARM_BUDGET_SECONDS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return times[0], statistics.median(times[1:]) if len(times) > 1 else None


def peak_megabytes(case: Case) -> float | None:
    """Of this process, its commands, or the studio's server, which only Linux tells."""
    if case.interface == "studio":
        status = Path(f"/proc/{SERVERS[-1]}/status")
        found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
        return int(found[1]) / 2**10 if found else None
    whose = resource.RUSAGE_CHILDREN if case.interface == "command" else resource.RUSAGE_SELF
    return resource.getrusage(whose).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(case: Case) -> dict[str, float | None]:
    """Run one case in this process."""
    work = case.set_up()
    ours, peer = work if isinstance(work, tuple) else (work, None)
    first, warm = time_work(ours, 0 if case.cold else case.repeats)
    peak, ratio = peak_megabytes(case), None
    if peer is not None:
        peer_first, peer_warm = time_work(peer, 0 if case.cold else min(case.repeats, 1))
        ratio = (peer_warm or peer_first) / (warm or first)
    return {"first": first, "warm": warm, "peak": peak, "ratio": ratio}


def run_apart(area: str, index: int, case: Case) -> list[str] | None:
    """Run one case in its own process, and return its row; None if it fails."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"CONTRAFACT_DATA": str(DATA.resolve())}
        # A case with an empty cache keeps the compiled kernels.
        environment.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "benchmark-kernels"))
        if case.cold:
            environment["CONTRAFACT_CACHE"] = str(Path(folder, "cache"))
        line = [
            *_THROUGH_SHELL,
            sys.executable,
            os.path.abspath(__file__),
            "--one",
            area,
            str(index),
        ]
        done = subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        print(f"{case.name} failed:\n{done.stderr}", file=sys.stderr)
        return None
    result = json.loads(done.stdout.splitlines()[-1])
    times = (result["first"], result["warm"], case.guide_seconds)
    return [
        area,
        case.name + " (empty cache)" * case.cold,
        case.interface,
        *("" if seconds is None else f"{seconds:.3g}" for seconds in times),
        f"{result['peak']:.0f}" if result["peak"] else "",
        f"{result['ratio']:.1f}x {case.peer}" if result["ratio"] else "",
    ]


def cases_of(area: str) -> list[Case]:
    """The cases of one module."""
    before = len(CASES)
    import_module(f"cases.{area}")
    return CASES[before:]


def compile_bytecode() -> None:
    """As pip does when it installs. Without it, every command may compile all that it imports."""
    for folder in (sysconfig.get_path("purelib"), *contrafact.__path__):
        compileall.compile_dir(folder, quiet=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="run the cases whose area or name has one of these"
    )
    parser.add_argument("--large", action="store_true", help="run the large inputs as well")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        print(json.dumps(measure(cases_of(arguments.one[0])[int(arguments.one[1])])))
        return
    compile_bytecode()
    print("|", " | ".join(_HEADER), "|\n" + "|---" * len(_HEADER) + "|")
    failed = []
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("cases"))]):
        for index, case in enumerate(cases_of(module.name)):
            wanted = any(word in f"{module.name} {case.name}" for word in arguments.words or [""])
            if wanted and (arguments.large or not case.large):
                if row := run_apart(module.name, index, case):
                    print("|", " | ".join(row), "|", flush=True)
                else:
                    failed.append(case.name)
    if failed:
        sys.exit(f"These cases failed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()

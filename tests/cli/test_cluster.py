"""A Dask cluster on loopback, whose workers have their own cache and working folder."""

import json
import socket
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import contrafact as cf
from contrafact.support import parallel

from helpers import run

QUICK = ("--method", "racchman", "--seed", 1)
FEW = "mazurka06-1,mazurka06-2,mazurka06-3"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("workers")
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=home,
        env={"CONTRAFACT_CACHE": str(home / "cache"), "CONTRAFACT_DATA": str(home)},
    ) as cluster:
        yield cluster


def tasks_done(cluster):
    with Client(cluster, set_as_default=False) as client:
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(
    "line",
    [
        ("styles", "scores"),
        ("compose", "scores", *QUICK, "--bars", 4, "--count", 4, "-o", "out/new.csv", "--force"),
        ("compose", "scores", "--seed", 1, "--bars", 4, "--count", 3, "--only", FEW),
        ("evaluate", "scores", *QUICK, "--bars", 8, "--passages", 4),
        ("patterns", "scores", "--bars", "1-8"),
        ("analyse", "scores"),
    ],
    ids=["styles", "racchman", "layers", "evaluate", "patterns", "analyse"],
)
def test_a_cluster_gives_what_one_process_gives(mazurkas, cluster, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    for piece in mazurkas.pieces[:14]:
        cf.write(piece.opening(16), f"scores/{piece.name}.mid")

    def outcome(cache, *where):
        monkeypatch.setenv("CONTRAFACT_CACHE", cache)
        result = run(*line, "--json", *where)
        assert result.code == 0, result.err
        report = json.loads(result.out, object_hook=lambda keys: keys | {"median_seconds": None})
        return report, [path.read_bytes() for path in sorted(Path("out").glob("*"))]

    before = tasks_done(cluster)
    assert outcome("one", "--jobs", 1) == outcome("other", "--cluster", cluster.scheduler_address)
    assert tasks_done(cluster) > before


def test_a_worker_with_another_release_is_an_error(cluster, monkeypatch):
    monkeypatch.setattr(cf, "__version__", "99.0")
    with (
        cf.workers(cluster=cluster.scheduler_address),
        pytest.raises(cf.ContrafactError, match=r"needs contrafact 99\.0"),
    ):
        list(parallel.parallel_map(abs, [1], "Mapping"))


@pytest.mark.parametrize("scheme", ["tcp", "typo"])
def test_an_address_with_no_scheduler_is_an_error(monkeypatch, scheme):
    monkeypatch.setattr(parallel, "_CONNECTING_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with (
            cf.workers(cluster=f"{scheme}://127.0.0.1:{unused.getsockname()[1]}"),
            pytest.raises(cf.ContrafactError, match="No Dask scheduler"),
        ):
            list(parallel.parallel_map(abs, [1], "Trying"))

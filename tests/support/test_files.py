import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from contrafact.support import files
from contrafact.support.errors import ReadError, WriteError
from contrafact.web.studio.takes import Takes


def test_a_write_makes_folders_and_leaves_no_draft(tmp_path):
    files.write_atomically(tmp_path / "a" / "b.mid", b"notes")
    assert [p.read_bytes() for p in (tmp_path / "a").iterdir()] == [b"notes"]


def test_replacing_needs_force_and_keeps_the_link_and_the_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o600)
    link.symlink_to(real)
    with pytest.raises(WriteError, match="--force"):
        files.write_atomically(link, b"new", force=False)
    assert real.read_bytes() == b"old"
    files.write_atomically(link, b"new", force=True)
    assert (link.is_symlink(), real.read_bytes()) == (True, b"new")
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("mishap", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), WriteError)],
)
def test_a_write_that_is_cut_short_leaves_the_old_file_whole(tmp_path, monkeypatch, mishap, seen):
    def fail(_):
        raise mishap

    (tmp_path / "piece").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(seen):
        files.write_atomically(tmp_path / "piece", b"new", sync=True)
    assert {p.name: p.read_bytes() for p in tmp_path.iterdir()} == {"piece": b"old"}


@pytest.mark.parametrize("name", ["folder", "file/below.mid", "pipe", "x" * 300])
def test_what_cannot_be_written_is_refused_ahead_even_with_force(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(WriteError, match=Path(name).name):
        files.check_writable(tmp_path / name, force=True)


def test_reading_stops_at_the_limit(tmp_path):
    (tmp_path / "big").write_bytes(b"12345")
    assert files.read_bytes(tmp_path / "big", 5) == b"12345"
    with pytest.raises(ReadError, match="big is over the limit"):
        files.read_bytes(tmp_path / "big", 4)


_PAUSED_WRITER = """
import os, sys
from pathlib import Path
from contrafact.support.files import write_atomically

def pause_once(descriptor):
    os.fsync = lambda descriptor: None
    print("paused", flush=True)
    sys.stdin.readline()

os.fsync = pause_once
write_atomically(Path(sys.argv[1]), b"child", sync=True)
"""


def start_paused_writer(path):
    """Start a process that blocks on its stdin between writing its temporary file and renaming."""
    command = [sys.executable, "-c", _PAUSED_WRITER, path]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"paused\n"
    assert len(list(path.parent.glob(".*.part"))) == 1
    return process


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("name", ["piece", "other"])
def test_the_next_run_removes_only_the_temporary_file_of_a_killed_write(tmp_path, name):
    with start_paused_writer(tmp_path / "piece") as process:
        process.kill()
    assert process.returncode == -signal.SIGKILL
    unrelated = dict.fromkeys([".notes.part", "0123456789abcdef.part", "video.mp4.part"], b"user")
    for filename, data in unrelated.items():
        (tmp_path / filename).write_bytes(data)
    files.write_atomically(tmp_path / name, b"parent")
    assert read_directory(tmp_path) == unrelated | {name: b"parent"}


@pytest.mark.parametrize("name", ["piece", "other"])
def test_a_live_writer_survives_the_cleanup_of_another_process(tmp_path, name):
    with start_paused_writer(tmp_path / "piece") as process:
        files.write_atomically(tmp_path / name, b"parent")
        assert (tmp_path / name).read_bytes() == b"parent"
        process.communicate(b"\n")
    assert process.returncode == 0
    assert read_directory(tmp_path) == {name: b"parent"} | {"piece": b"child"}


def test_the_studio_removes_the_temporary_file_of_an_aborted_take(tmp_path):
    with start_paused_writer(tmp_path / "1" / "score") as process:
        process.kill()
    assert Takes(tmp_path).listing() == ([], [])
    assert read_directory(tmp_path / "1") == {}

"""`replacing`, through which every whole file is written, under kills and on a full disk."""

import os
import random
import subprocess
import sys
import time

import pytest
from support import run

from plyforge import files
from plyforge.files import replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and limits")

WRITER = """
import itertools, pathlib, sys
from plyforge.files import replacing
for number in itertools.count():
    with replacing(pathlib.Path(sys.argv[1])) as stream:
        for _ in range(100):
            stream.write(bytes([number % 256]) * 1000)
    if number == 0:
        print(flush=True)
"""


def test_a_kill_at_any_moment_leaves_one_whole_version(tmp_path):
    path, chance = tmp_path / "file", random.Random(1)
    command = [sys.executable, "-c", WRITER, path]
    for _ in range(10):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            time.sleep(chance.uniform(0, 0.02))
            child.kill()
        contents = path.read_bytes()
        assert contents == contents[:1] * 100_000 != b""


@posix_only
def test_a_full_disk_keeps_the_old_file_and_names_it(tmp_path):
    import resource

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    path = tmp_path / "tree.svg"
    path.write_text("old")
    done = run("explain", "[[3,5],[2,9]]", "--svg", path, "--force", status=1, preexec_fn=fill_disk)
    assert "File too large" in done.stderr
    assert str(path) in done.stderr
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def write(path, contents=b"new"):
    with replacing(path) as stream:
        stream.write(contents)


def test_an_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        write(tmp_path / "missing" / "file")
    assert caught.value.filename == str(tmp_path / "missing" / "file")


@posix_only
def test_the_longest_name_and_a_link_are_written(tmp_path):
    path, link = tmp_path / ("n" * 255), tmp_path / "link"
    link.symlink_to(path)
    write(link)
    assert (link.is_symlink(), path.read_bytes()) == (True, b"new")


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)


def test_a_file_that_windows_holds_open_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()] * 2, type(tmp_path).replace

    def reluctant(draft, target):
        if refusals:
            raise refusals.pop()
        replace(draft, target)

    monkeypatch.setattr(files, "_RETRY_PAUSES", (0, 0))
    monkeypatch.setattr(type(tmp_path), "replace", reluctant)
    write(tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == b"new"

import os
import pickle
import subprocess
import sys
import time
from contextlib import closing

import pytest

from plyforge.errors import OptionError, PlayerFault
from plyforge.protocols.process import pipes
from plyforge.protocols.process.child import ChildProcess
from plyforge.protocols.process.spawn import find_command

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="follows processes through /proc")

# Starts a grandchild that leaves its session, prints both ids, and ignores everything.
STUBBORN = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
nap = [sys.executable, "-S", "-c", "import time; time.sleep(100)"]
print(os.getpid(), subprocess.Popen(nap, start_new_session=True).pid, flush=True)
time.sleep(100)
"""


@pytest.fixture(autouse=True, params=["polling", "threads"])
def way_of_waiting(request, monkeypatch):
    if request.param == "threads":
        monkeypatch.setattr(pipes, "_CAN_POLL", False)


def child(code, **settings):
    return ChildProcess([sys.executable, "-S", "-u", "-X", "utf8", "-c", code], "mock", **settings)


def soon(seconds=60):
    return time.perf_counter() + seconds


def fault_of(process, seconds=60):
    deadline = soon(seconds)
    with pytest.raises(PlayerFault) as caught:
        while True:
            process.receive(deadline)
    assert not process.alive
    return caught.value


def running(ids):
    return [pid for pid in ids if os.access(f"/proc/{pid}", os.F_OK)]


def test_a_conversation_and_its_log(tmp_path):
    code = "import sys; sys.stderr.write('hm\\n'); print(input().upper() + '\\r'); input()"
    with closing(child(code, log=tmp_path / "log", transcript=True)) as process:
        process.send("é")
        assert process.receive(soon()) == "É"
        assert process.poll(0.01) is None
    assert {"hm", "> é", "< É"} <= set((tmp_path / "log").read_text("utf-8").splitlines())


def test_a_crash_gives_the_status_and_the_last_words():
    process = child("print('first'); raise SystemExit('no luck')")
    assert process.receive(soon()) == "first"
    fault = pickle.loads(pickle.dumps(fault_of(process)))
    assert (fault.reason, str(fault)) == ("crash", "mock exited with status 1: no luck")


@linux_only
def test_a_signal_is_named():
    assert "SIGKILL" in str(fault_of(child("import os; os.kill(os.getpid(), 9)")))


def test_a_child_that_never_reads_cannot_block_us():
    process = child("import time; time.sleep(100)")
    process.send("x" * 1_000_000)
    assert fault_of(process, 0.2).reason == "time"


def test_short_lines_stay_in_order_behind_long_ones_and_a_full_pipe():
    lengths = [1, 200_000, 2, *[300] * 500, 3]
    with closing(child("import time; time.sleep(0.1)\nwhile True: print(len(input()))")) as process:
        for length in lengths:
            process.send("x" * length)
        assert [int(process.receive(soon())) for _ in lengths] == lengths


@pytest.mark.parametrize("how", ["'x'", "'x' * 99, end=''", "'x' * 99, file=sys.stderr"])
def test_a_flood_is_cut_off(how, tmp_path):
    code = f"import sys\nwhile True: print({how})"
    assert fault_of(child(code, log=tmp_path / "log", output_limit=9999)).reason == "flood"
    assert (tmp_path / "log").stat().st_size < 100_000


@linux_only
def test_closing_kills_the_whole_tree():
    process = child(STUBBORN)
    ids = process.receive(soon()).split()
    assert running(ids) == ids
    process.close("quit", 0.05)
    assert running(ids) == []


@linux_only
def test_nothing_outlives_a_parent_that_is_killed():
    code = f"""
import sys, time
from plyforge.protocols.process.child import ChildProcess
process = ChildProcess([sys.executable, "-S", "-c", {STUBBORN!r}], "mock")
print(process.poll(60), flush=True)
time.sleep(100)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        ids = parent.stdout.readline().decode().split()
        assert len(running(ids)) == 2
        parent.kill()
    deadline = soon(20)
    while running(ids) and time.perf_counter() < deadline:
        time.sleep(0.02)
    assert running(ids) == []


@linux_only
def test_finding_a_command(tmp_path):
    program = tmp_path / "my engine"
    program.touch()
    with pytest.raises(OptionError, match="not executable"):
        find_command(str(program))
    program.chmod(0o755)
    assert find_command(str(program)) == [str(program)]
    assert find_command(f"'{program}' -N 1") == [str(program), "-N", "1"]
    assert "cannot run" in str(fault_of(ChildProcess([str(program)], "empty")))
    for bad in ("no-such-engine", "'unclosed", " "):
        with pytest.raises(OptionError):
            find_command(bad)

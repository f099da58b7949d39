"""What a newcomer does with an installed plyforge that has no extras. `.ci/wheel` runs this."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

PROGRAM = Path(sys.executable).with_name("plyforge")


def run(line, status=0):
    print("plyforge", line, flush=True)
    done = subprocess.run([PROGRAM, *line.split()], capture_output=True, text=True, timeout=900)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done


def answer(line):
    return json.loads(run(f"{line} --json").stdout)


def serves_the_app():
    print("plyforge serve", flush=True)
    command = [PROGRAM, "serve", "--port", "0", "--no-browser", "--database", "web.sqlite"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            get = build_opener(ProxyHandler({})).open
            files = re.findall(r'"/?(static/[^"]+)"', get(url).read().decode())
            assert files and all(get(f"{url}/{file}").read() for file in files)
        finally:
            server.terminate()


def main():
    assert not any(map(find_spec, ["torch", "ray"]))
    assert Path(find_spec("plyforge").origin).is_relative_to(sys.prefix)
    for game in ("chess", "shogi", "checkers", "go:size=9", "go:size=13", "go"):
        assert answer(f"analyze {game} --nodes 20")["move"]
    for game in ("connect4", "go:size=9"):
        assert answer(f"analyze {game} --player zero --nodes 20")["move"]
    assert answer("solve connect4 --position 4455")["score"]["result"] == "win"
    table = answer("tournament tictactoe random alphabeta:depth=9 --games 2 --out table")
    assert sorted(row["losses"] for row in table["standings"])[0] == 0
    assert "pip install" in run("train connect4 --out runs", status=2).stderr
    serves_the_app()


if __name__ == "__main__":
    main()

"""Each construct of Python means the same compiled as interpreted.

The cases are in `tests/cases/language/`. All those of one file share a compilation.
"""

import functools
import re
import shutil

import pytest
from support import ROOT

from plyforge.core.options import Options
from plyforge.games.loader import UserGameLoader
from plyforge.jit import kernel

FOLDER = ROOT / "tests" / "cases" / "language"
CASES = {
    file: re.findall(r"^def (case_\w+)", (FOLDER / f"{file}.py").read_text("utf-8"), re.MULTILINE)
    for file in ("loops", "values", "objects")
}
RECORDER = """
def record(pos, values):
    for index, value in enumerate(values):
        pos.seen[index] = value
    return len(values)

def run(pos, case, n):
"""


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    folder = shutil.copytree(FOLDER, tmp_path_factory.mktemp("language"), dirs_exist_ok=True)

    @functools.cache
    def of(file):
        branches = [
            f"    if case == {index}: return record(pos, {name}(pos, n))\n"
            for index, name in enumerate(CASES[file])
        ]
        path = folder / f"run_{file}.py"
        path.write_text(f"from {file} import *\n{RECORDER}{''.join(branches)}    return 0\n")
        module = UserGameLoader(path, Options(file, {})).module
        return module, kernel(module.run)

    return of


@pytest.mark.parametrize(("file", "name"), [(f, name) for f in CASES for name in CASES[f]])
def test_compiled_code_does_what_python_does(file, name, runner):
    module, compiled = runner(file)
    for n in range(3):
        outcomes = []
        for run in compiled, module.run:
            pos = module.Position()
            count = run(pos, CASES[file].index(name), n)
            outcomes.append((pos.seen[:count].tolist(), repr(pos)))
        assert outcomes[0] == outcomes[1]

"""What keeps the source easy to search and to read in order. `lint-imports` checks the layers."""

import ast
import graphlib
from collections import Counter

import grimp
from support import ROOT


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name.lstrip("_")
        for path in (ROOT / "src").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ClassDef)
    )
    # The rules contract gives this name to each game's position.
    assert [name for name, count in names.items() if count > 1] == ["Position"]


def test_no_modules_import_each_other():
    """Imports inside functions and for type checking count too.

    `jit` is left out: a kernel imports its compiler on first use, so that Numba loads only then.
    """
    graph = grimp.build_graph("plyforge", cache_dir=None)
    imports = {
        module: graph.find_modules_directly_imported_by(module)
        for module in graph.modules
        if not module.startswith("plyforge.jit")
    }
    in_order = list(graphlib.TopologicalSorter(imports).static_order())  # raises on a cycle
    assert in_order.index("plyforge.errors") < in_order.index("plyforge.cli.app")

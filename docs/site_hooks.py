"""MkDocs hooks: the parts of the site that are made from files outside `docs/`.

The README is the home page, and its table of pages is the menu. The API reference shows the
docstrings of exactly those names that `tests/public.txt` promises.
"""

import importlib
import re
from collections import defaultdict
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent
REFERENCE = "reference.md"
MODULES = ("plyforge", "plyforge.rules", "plyforge.diagrams", "plyforge.textbook")

# Each file of the repository that the manual links to, and its page on the site.
OUTSIDE_PAGES = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
    "LICENSE": "licence.md",
    **{f"examples/{file.name}": f"example-{file.stem}.md" for file in ROOT.glob("examples/*.py")},
    "examples/networks/transformer.py": "transformer.md",
}


def on_config(config: MkDocsConfig) -> None:
    table = relinked(read("README.md")).partition("\n## Documentation\n")[2]
    sections = [
        {section: [{title: page} for title, page in re.findall(r"\[(.+?)\]\((.+?)\)", links)]}
        for section, links in re.findall(r"^\| (.+?) \| (\[.*) \|$", table, re.MULTILINE)
    ]
    examples = [page for page in OUTSIDE_PAGES.values() if page.startswith("example-")]
    reference = [REFERENCE, {"Example games": sorted(examples)}, "transformer.md"]
    reference += ["changelog.md", "licence.md"]
    config.nav = [{"Home": "index.md"}, *sections, {"Reference": reference}]


def on_files(files: Files, config: MkDocsConfig) -> None:
    for source, page in OUTSIDE_PAGES.items():
        text = read(source)
        if source.endswith(".py"):
            text = f"# {Path(source).name}\n\n````python\n{text}````\n"
        files.append(File.generated(config, page, content=text))
    files.append(File.generated(config, REFERENCE, content=api_reference()))


def on_page_markdown(markdown: str, **_: object) -> str:
    return relinked(markdown)


def read(source: str) -> str:
    return (ROOT / source).read_text(encoding="utf-8")


def relinked(markdown: str) -> str:
    """Links are written to work in a clone. On the site, all pages lie side by side."""
    return re.sub(
        r"\]\((?:\.\./|docs/)?([^)#]+)",
        lambda link: f"]({OUTSIDE_PAGES.get(link[1], link[1])}",
        markdown,
    )


def api_reference() -> str:
    exports: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for name in re.findall(r"^plyforge\.[\w.]+", read("tests/public.txt"), re.MULTILINE):
        if name not in MODULES:
            module = next(each for each in reversed(MODULES) if name.startswith(f"{each}."))
            export, *member = name.removeprefix(f"{module}.").split(".")
            exports[module].setdefault(export, []).extend(member)
    parts = ["# API reference", "These are the docstrings. [Python](api.md) is the guide to them."]
    for module, names in exports.items():
        parts.append(f"## `{module}`")
        for export, members in names.items():
            value = getattr(importlib.import_module(module), export)
            if isinstance(value, int):  # a constant has no docstring to show
                parts.append(f"### {module}.{export}\n\nThe constant `{value}`.")
            else:
                parts.append(f"::: {module}.{export}\n    options:\n      members: {members}")
    return "\n\n".join(parts)

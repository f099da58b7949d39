"""The manual stays true: its examples run, its links lead somewhere, and it lists the API."""

import doctest
import re

import pytest
from support import ROOT

import plyforge as pf

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in text_of(p)], ids=lambda p: p.name)
def test_the_examples_give_what_the_page_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 0) == (0, True)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text_of(PAGES[0])] == []


def test_every_export_exists_and_is_in_the_reference():
    reference = text_of(ROOT / "docs" / "api.md")
    for name in pf.__all__:
        assert re.search(rf"`{getattr(pf, name).__name__}[`(]", reference), name


@pytest.mark.parametrize("name", ["architecture.md", "glossary.md"])
def test_the_source_is_where_the_guides_to_it_say(name):
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", text_of(ROOT / "docs" / name))
    source = ROOT / "src" / "plyforge"
    unknown = [p for p in paths if not (list(source.rglob(p)) or (ROOT / p).exists())]
    assert paths
    assert unknown == []

"""The docs name only files and headings that exist."""

import re
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ("ml", "webapp", "static", "templates", "tests", "benchmarks", "docker", "docs", ".ci")
CODE = (".py", ".js", ".css", ".html")


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@cache
def paths():
    return [*ROOT.iterdir(), *(path for name in FOLDERS for path in (ROOT / name).rglob("*"))]


@cache
def is_ours(name):
    return any(path.match(name) for path in paths())


def dead_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def dead_paths(page):
    """Code may be named by the end of its path.

    A name with capitals, a hidden file and a path in a foreign folder are the reader's own.
    """
    for name in re.findall(r"`([a-z0-9_.*-][a-z0-9_./*-]*)`", prose(page)):
        first, slash, _ = name.partition("/")
        if Path(name).name.startswith(".") or (slash and not is_ours(first)):
            continue
        if slash and first in FOLDERS:
            yield from [] if any(ROOT.glob(name)) else [name]
        elif Path(name).suffix in CODE and not is_ours(name):
            yield name


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_every_link_and_path_exists(page):
    assert [*dead_links(page), *dead_paths(page)] == []


def test_dead_ones_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A title\n[a](#a-title) [b](#gone) [c](c.md) `ml/` `ml/gone` `gone.py`\n")
    assert [*dead_links(page), *dead_paths(page)] == ["#gone", "c.md", "ml/gone", "gone.py"]

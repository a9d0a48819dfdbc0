"""The manual: its code runs, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

import ego_py

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text(encoding="utf-8")


def python_of(page):
    """The page's python blocks, on the lines that they have there. Blocks fenced as py are left out."""
    text, code = read(page), ""
    for block in FENCE.finditer(text):
        if block[1] == "python":
            code += "\n" * (text.count("\n", 0, block.start(2)) - code.count("\n")) + block[2]
    return code


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(python_of, PAGES)), ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, empty_folder):
    script = empty_folder / f"{page.stem}_md.py"
    script.write_text(python_of(page), encoding="utf-8")
    runpy.run_path(str(script))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", read(page)))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_first_page_leads_to_every_other():
    index = read(ROOT / "docs/index.md")
    unlisted = {page.name for page in PAGES[1:] if f"({page.name}" not in index}
    assert unlisted == {"index.md", "changelog.md"}


def test_the_reference_has_every_public_name_once():
    reference = read(ROOT / "docs/api.md")
    listed = re.findall(r"^   ~?ego_py\.([\w.]+)$", reference, re.MULTILINE)
    listed += re.findall(r"`([A-Z0-9]+)`", reference)
    modules = {name: getattr(ego_py, name).__all__ for name in ("plots", "problems", "matlab")}
    others = [
        f"{module}.{name}" for module in modules for name in modules[module] if name not in ego_py.__all__
    ]
    assert sorted(listed) == sorted(ego_py.__all__ + others)


def test_every_example_is_linked_whole():
    """A link to one file of a folder would download it without the files that it needs."""
    links = {link for page in PAGES for link in re.findall(r"\]\(\.\./examples/([^)]+)\)", read(page))}
    assert links == {path.name for path in ROOT.glob("examples/[a-z]*")}

"""The links and pictures of the README and the manual resolve, and the manual's index lists every page."""

import re

from support import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


def prose(page):
    """The text of a page without its code blocks."""
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub makes of a page's headings. A repeated heading gets -1, -2 and so on."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    names = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{name}-{names[:i].count(name)}" if name in names[:i] else name for i, name in enumerate(names)}


def links(page):
    """The targets of a page's relative links and pictures, as they are written."""
    return re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def linked_file(page, link):
    return (page.parent / (link.partition("#")[0] or page.name)).resolve()


def broken_links(page):
    for link in links(page):
        target, anchor = linked_file(page, link), link.partition("#")[2]
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_every_link_and_picture_resolves():
    assert [f"{page.relative_to(ROOT)}: {link}" for page in PAGES for link in broken_links(page)] == []


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    listed = {index, *(linked_file(index, link) for link in links(index))}
    assert {*DOCS.rglob("*.md"), *DOCS.glob("*.1")} - listed == set()


def test_every_picture_is_shown():
    shown = {linked_file(page, link) for page in PAGES for link in links(page)}
    assert set((DOCS / "images").iterdir()) - shown == set()


def test_a_missing_file_heading_or_picture_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# A `b`'s\n## X\n## X\n### `op_profile`\n```\n# code\n```\n"
        "[`1`](#a-bs) [2](a.md#x-1) [3](https://example.com) [4](#op_profile)\n"
        "[5](b.md) [6](#code) [7](a.md#x-2) ![8](images/c.png)\n"
    )
    assert list(broken_links(page)) == ["b.md", "#code", "a.md#x-2", "images/c.png"]

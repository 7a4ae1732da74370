"""The manual's links lead somewhere, and its reference is what the source says."""

import re
from urllib.parse import unquote, urlsplit

import generate_reference
import pytest
from markdown_it import MarkdownIt

from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub names the headings."""
    tokens = tokens_of(page)
    titles = (tokens[i + 1].content for i, each in enumerate(tokens) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    for link in filter(None, (each.attrGet("href") or each.attrGet("src") for each in inline)):
        parts = urlsplit(unquote(link))
        target = page.parent / parts.path if parts.path else page
        if not parts.scheme and not (
            target.exists() and (not parts.fragment or parts.fragment in anchors_of(target))
        ):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    assert not list(broken_links(page))


def test_a_missing_page_picture_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# It's `here`\n[a](#its-here) [b](#gone) [c](gone.md) ![d](gone.png) `[e](f)`")
    assert list(broken_links(page)) == ["#gone", "gone.md", "gone.png"]


def test_the_reference_is_up_to_date():
    pages = generate_reference.pages()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, f"Run: {generate_reference.COMMAND}"

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every relative link of the README and the manual leads to a file, and to a heading if it names one."""
import re

from support import tools

PAGES = [tools.TOP / "README.md", *sorted(tools.TOP.glob("docs/**/*.md"))]


def read_prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def list_anchors(page):
    """As GitHub and GitLab make them from headings."""
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_links(page):
    """(file, anchor) for each."""
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`\n]*`", "", read_prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def test_links_resolve():
    broken = [f"{page.name}: {file.name}#{anchor}" for page in PAGES for file, anchor in list_links(page)
              if not file.exists() or anchor and anchor not in list_anchors(file)]
    assert broken == []


def test_the_readme_leads_to_every_page():
    # docs/api is input for the generated API reference.
    manual = {page for page in PAGES[1:] if page.parent.name != "api"}
    assert manual - {file for file, _ in list_links(PAGES[0])} == set()

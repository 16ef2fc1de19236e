"""The manual hangs together, and agrees with `sonde help`."""
import re

from harness import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    names = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        heading = re.sub(r"\]\(.*?\)", "", heading)
        names.append(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-"))
    return {f"{name}-{names[:i].count(name)}" if name in names[:i] else name
            for i, name in enumerate(names)}


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", target):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_somewhere():
    found = [(page, *link) for page in PAGES for link in links(page)]
    assert len(found) > len(PAGES) and any(anchor for _, _, anchor in found)
    assert [f"{page.name}: {target.name}#{anchor}" for page, target, anchor in found
            if not target.exists() or anchor and anchor not in anchors(target)] == []


def test_every_page_is_in_the_index():
    index = DOCS / "README.md"
    listed = {target for target, _ in links(index)}
    assert [page.name for page in DOCS.glob("*.md") if page not in listed | {index}] == []


def test_the_command_lines_options_are_those_of_help(sonde):
    actions = ("collect", "report", "import", "export", "serve", "command", "finalize", "env")
    helped = "".join(sonde.run("help", action).stdout for action in actions)
    known = set(re.findall(r"--[a-z][a-z-]*", helped))
    page = (DOCS / "command-line.md").read_text()
    assert "--result-dir" in known and known - set(re.findall(r"--[a-z][a-z-]*", page)) == set()
    for page in PAGES:
        for line in re.findall(rf"sonde (?:{'|'.join(actions)}) [^`#|\n]*", page.read_text()):
            assert set(re.findall(r" (--[a-z][a-z-]*)", line.split(" -- ")[0])) <= known, page.name

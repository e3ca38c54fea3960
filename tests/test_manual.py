"""The manual's links, index and flags."""

import re

import click
import pytest
from doc_pages import BLOCK, ROOT, anchor

from onoma.cli.main import main

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*MANUAL, *ROOT.glob("*.md"), *ROOT.glob("benchmarks/*.md"), *ROOT.glob("recipes/*/*.md")]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))


def exists(page, link):
    name, _, section = link.partition("#")
    target = page.parent / name if name else page
    if not (section and target.is_file()):
        return target.exists()
    return section in map(anchor, re.findall(r"(?m)^#+ (.*)", prose(target)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    assert [link for link in links(page) if not exists(page, link)] == []


def test_the_readme_lists_every_page():
    listed = {link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert {f"docs/{page.name}" for page in MANUAL} <= listed


def test_the_source_cites_only_pages_that_exist():
    folders = ("kws", "plugin", "recipes", "benchmarks", "examples", "conf", "tests")
    files = (f for each in folders for f in (ROOT / each).rglob("*.*"))
    texts = (f.read_text(encoding="utf-8") for f in files if f.suffix in (".py", ".sh", ".yaml"))
    cited = {link for text in texts for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", text)}
    assert cited
    assert [link for link in cited if not exists(ROOT / "README.md", link)] == []


def test_every_flag_shown_with_a_command_is_one_of_its_own():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES).replace("\\\n", " ")
    shown = re.findall(r"(?m)(?:^|`)onoma ([a-z-]+) ([^`#|\n]*)", text)
    context, unknown = click.Context(main), set()
    for name, arguments in shown:
        if command := main.get_command(context, name):
            own = {f for p in command.get_params(context) for f in (*p.opts, *p.secondary_opts)}
            unknown |= {
                (name, f) for f in re.findall(r"(?<!\S)--[\w-]+", arguments) if f not in own
            }
    assert len(shown) > 50
    assert unknown == set()


@pytest.mark.parametrize("name", main.list_commands(click.Context(main)))
def test_help_describes_every_option_with_its_default(name):
    root = click.Context(main, **main.context_settings)
    command = main.get_command(root, name)
    context = click.Context(command, root)
    for option in (each for each in command.params if isinstance(each, click.Option)):
        assert option.help, option.name
        if isinstance(option.default, int | float | str) and not option.is_flag:
            assert f"default: {option.default}" in option.get_help_record(context)[1]

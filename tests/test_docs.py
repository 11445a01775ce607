"""The README's and the manual's examples run, and their links lead somewhere."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from corefkit.features import ENTITY, SOON
from corefkit.features.registry import FEATURES, SETS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PYTHON = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
CODE = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
# A comment after print() says what it prints.
PROMISED = re.compile(r"^print\(.*\) +# (.+)$", re.MULTILINE)


def name(page):
    return page.name


def anchors(page):
    """The addresses that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)$", CODE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", [one for one in PAGES if "```python" in one.read_text()], ids=name)
def test_the_examples_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    known, namespace = dict(FEATURES), {"__name__": "__main__"}
    try:
        for block in PYTHON.findall(page.read_text()):
            exec(compile(block, str(page), "exec"), namespace)
            printed = capsys.readouterr().out
            assert [line for line in PROMISED.findall(block) if line not in printed] == []
    finally:
        for added in FEATURES.keys() - known.keys():
            del FEATURES[added]


def test_the_examples_import_only_public_names():
    code = "\n".join(block for page in PAGES for block in PYTHON.findall(page.read_text()))
    imports = re.findall(r"^from (corefkit\S*) import (.+)$", code, re.MULTILINE)
    assert imports
    for module, names in imports:
        assert set(names.split(", ")) <= set(import_module(module).__all__), module


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    prose = CODE.sub("", page.read_text())
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not heading or heading in anchors(target), f"{file}#{heading}"


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "index.md"
    listed = {index.parent / file for file in re.findall(r"\]\(([^)#]+)", index.read_text())}
    assert set(index.parent.glob("*/*.md")) <= listed


def test_the_feature_page_names_soons_features_and_every_set_and_group():
    page = (ROOT / "docs" / "reference" / "features.md").read_text()
    groups = {FEATURES[feature].group for feature in ENTITY}
    assert [item for item in (*SOON, *SETS, *groups) if f"`{item}`" not in page] == []

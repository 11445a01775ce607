"""The guides' shell commands run, and give what their Python examples give."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from corefkit.features.registry import FEATURES

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    text = (ROOT / "docs" / "guide" / page).read_text(encoding="utf-8").replace("\\\n", "")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_bracketed_answers_become_a_score_a_test_and_a_page(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("responses.md", "python")[0], {})
    lines = "".join(blocks("responses.md", "sh")).splitlines()
    scored, compared, errors, evaluated = (cli(*shlex.split(line)[1:]) for line in lines)
    conll = float(re.search(r"^CoNLL +(.+)$", scored.out, re.MULTILINE)[1])
    assert 40 < conll < 100
    assert re.search(rf"^answers .* {conll:.1f} ", compared.out, re.MULTILINE)
    assert "answers & $" in Path("table.tex").read_text()
    assert "match:head" in Path("errors.html").read_text(encoding="utf-8")
    assert "wrong links" in errors.err and "pronoun" in evaluated.out


def test_a_file_of_chats_and_a_folder_of_news_give_what_python_gives(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = {}
    exec("".join(blocks("applications.md", "python")[:4]), given)
    Path("chats.jsonl").write_text(json.dumps({"messages": given["messages"]}))
    Path("news").mkdir()
    for number, text in enumerate(given["news"]):
        Path(f"news/{number}.txt").write_text(text)
    for line in "".join(blocks("applications.md", "sh")).splitlines():
        assert cli(*shlex.split(line)[1:]).status == 0
    assert json.loads(Path("chats-resolved.jsonl").read_text()) == {"messages": given["resolved"]}
    assert pd.read_csv("entities.csv")["id"].tolist() == given["table"]["id"].tolist()


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_and_python_give_one_table_of_a_new_feature(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "features", "features")
    (command,) = blocks("experiments.md", "sh")
    # This interpreter stands in for the one that `make setup` would build.
    installed = ["-f", ROOT / "Makefile", "-o", "setup", f"COREFKIT={sys.executable} -m corefkit"]
    subprocess.run([*shlex.split(command), *installed], check=True, capture_output=True)
    by_make = Path("table.tex").read_text()
    Path("table.tex").unlink()
    known = FEATURES.pop("grows_longer", None)
    try:
        exec("\n".join(blocks("experiments.md", "python")[:2]), {"__name__": "__main__"})
    finally:
        FEATURES.pop("grows_longer", None)
        FEATURES.update({"grows_longer": known} if known else {})
    assert Path("table.tex").read_text() == by_make
    assert r"CoNLL & SD & Change & p \\" in by_make and r"without grows\_longer & $" in by_make

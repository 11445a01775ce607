"""`corefkit check`."""

import json
import shutil
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "data" / "formats"


def test_every_problem_is_listed_at_once(tmp_path, cli):
    for name in ("refuse_empty.conll", "refuse_span_past_end.jsonlines", "litbank.conll"):
        shutil.copy(FOLDER / name, tmp_path)
    (tmp_path / "z.conll").write_text(
        "#begin document (a);\n0 x 1)\n1 y (2\n2 z ?\n#end document\n"
        "#begin document (b);\n0 x -\nno row at all\n1 y -\n#end document\n"
        "#begin document (c);\n0 x (5\n#end document\n"
    )
    outcome = cli("check", tmp_path, "--no-detector")
    places = [line.split(": ")[0] for line in outcome.out.splitlines() if str(tmp_path) in line]
    assert outcome.status == 2
    assert [Path(place).name for place in places] == [
        "refuse_empty.conll",
        "refuse_span_past_end.jsonlines:2",
        *(f"z.conll:{line}" for line in (2, 3, 4, 8, 12)),
    ]


def test_a_text_in_two_splits_is_found_under_another_name_and_format(tmp_path, cli):
    for split, name in [("train", "webanno_gum.tsv"), ("dev", "litbank.conll")]:
        (tmp_path / split).mkdir()
        shutil.copy(FOLDER / name, tmp_path / split)
    copy = tmp_path / "test" / "copy.jsonl"
    cli("convert", FOLDER / "webanno_ontogum.tsv", "--to", "jsonl", "--out", copy)
    [problem] = json.loads(cli("check", tmp_path, "--no-detector", "--json").out)["problems"]
    assert problem.startswith(f"{copy}:1: webanno_ontogum stands in two splits")


def test_sound_data_gets_its_statistics_and_mention_recall(cli):
    outcome = cli("check", FOLDER / "ontonotes.v4_gold_conll", "--json")
    counts = json.loads(outcome.out)["statistics"]["all"]
    assert outcome.status == 0
    assert [counts[key] for key in ("documents", "words", "mentions", "chains")] == [2, 52, 12, 4]
    assert 6 <= counts["mentions_found"] <= 12
    assert "mention recall" in cli("check", FOLDER / "ontonotes.v4_gold_conll").out


def test_data_that_cannot_train_gets_a_warning(cli):
    outcome = cli("check", FOLDER / "no_entity.conllu")
    assert outcome.status == 0
    assert "no coreference annotation" in outcome.out

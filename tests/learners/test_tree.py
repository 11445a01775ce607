"""A decision tree, as people read it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import corefkit
from corefkit.learners import make_learner
from corefkit.report.tree import plot_tree
from corefkit.systems import SoonPlus


@pytest.mark.parametrize(
    "classifier", ["tree", DecisionTreeClassifier(criterion="entropy")], ids=str
)
def test_it_names_values_counts_pairs_and_folds_what_decides_alike(classifier):
    # Each row is a hundred pairs, of which the last number corefer.
    rows = [(True, 0, "yes", 90), (True, 1, "yes", 70), (True, 2, "yes", 30), (True, 0, "no", 0)]
    rows += [(False, 0, "yes", 0), (False, 1, "yes", 10), (False, 0, "no", 0)]
    table = pd.DataFrame(rows, columns=["match", "apart", "gender", "right"])
    table = table.loc[table.index.repeat(100)].astype({"gender": "category"})
    labels = np.tile(np.arange(100), len(rows)) < table.pop("right").to_numpy()
    learner = make_learner(classifier, 0).fit(table, labels)
    lines = learner.folded(0.5).lines()
    assert sorted(" ".join(line.split()) for line in lines) == sorted(
        [
            "match = yes:",
            "| gender = yes:",
            "| | apart > 1: no link (30 of 100)",
            "| | apart <= 1: link (160 of 200)",
            "| gender = no: no link (0 of 100)",
            "match = no: no link (10 of 300)",
        ]
    )
    assert list(learner.folded(0.95).lines()) == ["any pair: no link (200 of 700)"]


def test_the_picture_has_every_leaf_of_each_kind_and_no_box_covers_another(cli, tmp_path):
    dev = corefkit.read("sample", split="dev")
    system = SoonPlus("soon-2001", "tree", threshold=0.4).fit(dev, dev=dev)
    figure = plot_tree(system)
    boxes = [text for text in figure.axes[0].texts if text.get_bbox_patch()]
    leaves = [
        line.rpartition(": ")[2] for line in system.describe().splitlines() if "link (" in line
    ]
    assert [box.get_text() for box in boxes if "link (" in box.get_text()] == leaves
    extents = [box.get_window_extent() for box in boxes]
    assert all(one.count_overlaps(extents) == 1 and one.x1 < figure.bbox.x1 for one in extents)
    system.save(tmp_path / "model")
    assert cli("describe", tmp_path / "model", "--plot", tmp_path / "tree.svg").status == 0
    assert (tmp_path / "tree.svg").exists()
    assert "no decision tree" in cli("describe", "sieve", "--plot", tmp_path / "a.png").err

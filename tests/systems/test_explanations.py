import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import corefkit
from corefkit import CorefkitError
from corefkit.features import SOON
from corefkit.systems import Soon, explain_links, explain_pair, open_model


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


def fitted(dev, classifier, **settings):
    return Soon(classifier=classifier, threshold=0.5, **settings).fit(dev[1:], dev=dev[1:2])


@pytest.mark.parametrize(
    "classifier", ["logistic", "tree", "boosted", LogisticRegression(max_iter=2000)], ids=str
)
def test_contributions_add_up_to_the_score_of_every_link(classifier, dev):
    system = fitted(dev, classifier)
    (resolution,) = system.resolutions(dev[:1])
    explanations = explain_links(system, dev[0])
    assert len(explanations) > 10
    for link, why in zip(resolution.links, explanations, strict=True):
        total = why.baseline + why.to_frame().contribution.sum()
        assert (total if classifier == "tree" else expit(total)) == pytest.approx(link.score, 1e-4)
        assert why.linked
        assert sorted(item.feature for item in why.evidence) == sorted(SOON)
        assert bool(why.path) == (classifier == "tree")


def test_any_classifier_gives_values_and_a_scikit_learn_tree_prints(dev):
    why = explain_links(fitted(dev, GaussianNB()), dev[0])[0]
    assert {item.contribution for item in why.evidence} == {None}
    assert "string_match" in str(why)
    assert (
        "string_match = yes: link (" in fitted(dev, DecisionTreeClassifier(max_depth=3)).describe()
    )


def test_a_rejected_candidate_gets_the_true_reason(dev):
    system = fitted(dev, "logistic", window=8)
    (resolution,) = system.resolutions(dev[:1])
    pairs = [(i, j) for j in range(len(resolution.mentions)) for i in range(j)]
    explained = dict(zip(pairs, system.explain(resolution, pairs), strict=True))
    # With no threshold, merge-all links every candidate and nothing else.
    (merged,) = system.set_params(threshold=0, linking="merge-all").resolutions(dev[:1])
    candidates = {(link.antecedent, link.anaphor) for link in merged.links}
    seen = set()
    for pair, why in explained.items():
        if not why.linked:
            scored = "below the threshold" if why.score < 0.5 else "chose another"
            expected = scored if pair in candidates else "too far back"
            assert expected in why.reason
            seen.add(expected)
    assert len(seen) == 3


def test_a_pair_is_explained_by_its_spans(soon_model, dev):
    system = open_model(soon_model)
    link = explain_links(system, dev[2])[0]
    assert explain_pair(system, dev[2], link.antecedent, link.anaphor).evidence == link.evidence
    backwards = explain_pair(system, dev[2], link.anaphor, link.antecedent)
    assert (backwards.linked, backwards.reason) == (False, "only earlier mentions are candidates")
    with pytest.raises(CorefkitError, match=r"no mention at \(0, 99\).* It has \(0, "):
        explain_pair(system, dev[2], (0, 99), link.anaphor)


def test_describe_prints_the_weights_that_explanations_use(cli, soon_model, dev):
    lines = [line.split() for line in cli("describe", soon_model).out.splitlines()[2:]]
    weights = {name: float(weight) for weight, name in lines}
    links = explain_links(open_model(soon_model), dev[2])
    match = next(one for why in links for one in why.evidence if one[:2] == ("string_match", True))
    assert weights["string_match"] == pytest.approx(match.contribution, abs=1e-3)
    assert weights["intercept"] == pytest.approx(links[0].baseline, abs=1e-3)

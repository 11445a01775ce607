import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import corefkit
from corefkit import CorefkitError, Document
from corefkit.evaluation import grid_search
from corefkit.features import extract, link
from corefkit.features.transformer import FeatureExtractor, mention_pairs
from corefkit.systems import Soon, make_system, open_model


@pytest.fixture(scope="module")
def documents():
    return corefkit.read("sample", split="train")[:6]


@pytest.fixture(scope="module")
def samples(documents):
    return mention_pairs(documents, sampling="soon")


def test_the_transformer_gives_the_pair_table_in_the_order_of_its_input(samples, documents):
    pairs, labels, groups = samples
    names = ["string_match", "word_distance", "gender_agreement"]
    table = extract(documents, names, sampling="soon")
    order = np.random.default_rng(0).permutation(len(pairs))
    extractor = FeatureExtractor(names).set_output(transform="pandas").fit(pairs[:50])
    found = extractor.transform([pairs[at] for at in order])
    expected = pd.get_dummies(table[names], prefix_sep="=").iloc[order].reset_index(drop=True)
    pd.testing.assert_frame_equal(found, expected.astype("float32"))
    assert list(labels) == list(table.label)
    assert [documents[group].name for group in groups] == list(table.document)


def test_the_transformer_is_cross_validated_in_a_pipeline(samples):
    pairs, labels, groups = samples
    pipeline = make_pipeline(FeatureExtractor(), StandardScaler(), LogisticRegression())
    scores = cross_val_score(
        pipeline, pairs, labels, groups=groups, cv=GroupKFold(2), scoring="roc_auc"
    )
    assert scores.min() > 0.8
    with pytest.raises(CorefkitError, match="not Document objects"):
        pipeline.fit([Document("one", ["Hello"])], [True])


def test_a_grid_search_scores_whole_documents_by_conll_f1(documents):
    system = Soon("string_match,alias", LogisticRegression(), threshold=0.5)
    search = grid_search(system, {"classifier__C": [1e-6, 10]}, documents, folds=2)
    assert search.best_params_ == {"classifier__C": 10}
    train, test = next(search.cv.split(documents, groups=[one.name for one in documents]))
    by_hand = clone(search.best_estimator_).fit([documents[at] for at in train])
    expected = by_hand.score([documents[at] for at in test])
    assert list(search.cv_results_["split0_test_score"]) == [0, pytest.approx(expected)]
    with pytest.raises(CorefkitError, match="6 documents cannot make 7 folds"):
        grid_search(system, {}, documents, folds=7)


def test_the_parts_of_an_ontonotes_document_stay_in_one_fold(documents):
    parts = [Document(f"nw/wsj_0001_{at}", one.words) for at, one in enumerate(documents)]
    with pytest.raises(CorefkitError, match="1 documents cannot make 2 folds"):
        grid_search(Soon(), {}, parts, folds=2)


def test_scikit_learns_own_search_takes_a_system_of_rules(documents):
    grid = {"passes": ["exact_match", "exact_match,pronouns"]}
    search = GridSearchCV(make_system("sieve"), grid, cv=2).fit(documents[:2])
    assert search.best_params_ == {"passes": "exact_match,pronouns"}


def test_a_classifier_without_probabilities_is_refused(documents):
    with pytest.raises(CorefkitError, match="needs fit and predict_proba"):
        Soon(classifier=LinearSVC()).fit(documents)


@pytest.mark.parametrize("linking", ["closest-first", "best-first", "merge-all"])
def test_link_gives_the_systems_own_chains_from_rows_in_any_order(linking, soon_model, documents):
    system = open_model(soon_model).set_params(linking=linking)
    pairs = extract(documents).sample(frac=1, random_state=0)
    linked = link(documents, pairs, system.learner_.probability(pairs), system.threshold_, linking)
    assert linked == system.predict(documents)
    assert all(one.chains for one in linked)
    assert [one.chains for one in link(documents, pairs[:0], [])] == [[]] * len(documents)


def test_link_refuses_what_does_not_fit_and_warns_of_pairs_picked_by_the_key(documents):
    pairs = extract(documents, "alias", sampling="soon")
    with pytest.warns(corefkit.CorefkitWarning, match="picked these pairs by the gold chains"):
        link(documents, pairs, pairs.label)
    for arguments, cause in [
        ((documents, pairs, np.ones((len(pairs), 2))), "predict_proba"),
        ((documents, pairs, np.full(len(pairs), np.nan)), "none missing"),
        ((documents[1:], pairs, pairs.label), "not exactly one document"),
        ((documents * 2, pairs, pairs.label), "not exactly one document"),
        ((documents, pairs[["alias"]], pairs.label), "lacks the column document"),
        ((documents, pairs, pairs.label, 0.5, "closest"), "Unknown linking"),
    ]:
        with pytest.raises(corefkit.CorefkitError, match=cause):
            link(*arguments)


def test_pairs_are_not_made_of_another_language():
    words = "Kari kjøpte et hus i byen , og hun malte det sammen med brødrene sine i fjor ."
    with pytest.raises(CorefkitError, match="another language"):
        mention_pairs([corefkit.Document("hus", words.split(), [0])])

"""The built-in features, and the pair table."""

import numpy as np
import pytest

import corefkit
from corefkit import features
from corefkit.features import ENTITY, SOON, SOON_2001, Pairs, extract
from corefkit.features.pairs import WINDOW, candidate_pairs


def value(table, name, antecedent, anaphor):
    texts = table.text.tolist()
    i = texts.index(antecedent)
    pairs = Pairs(table, np.array([i]), np.array([texts.index(anaphor, i + 1)]))
    return getattr(features, name)(pairs)[0]


CLINTON = "Mrs. Clinton met Bill Gates. Clinton thanked him."
SELF = "Paul said that Henry had hurt himself."


@pytest.mark.parametrize(
    ("name", "text", "antecedent", "anaphor", "expected"),
    [
        ("sentence_distance", CLINTON, "Bill Gates", "him", 1),
        ("j_pronoun", CLINTON, "Bill Gates", "him", True),
        ("i_pronoun", CLINTON, "Bill Gates", "him", False),
        ("both_proper_names", CLINTON, "Bill Gates", "Clinton", True),
        ("gender_agreement", CLINTON, "Mrs. Clinton", "him", "no"),
        ("gender_agreement", CLINTON, "Bill Gates", "him", "yes"),
        ("gender_agreement", "The doctor said she knew.", "The doctor", "she", "unknown"),
        ("alias", CLINTON, "Mrs. Clinton", "Clinton", True),
        ("alias", CLINTON, "Bill Gates", "Clinton", False),
        ("alias", "Apple Inc. grew, and so Apple hired.", "Apple Inc.", "Apple", True),
        (
            "alias",
            "International Business Machines grew. IBM hired.",
            "International Business Machines",
            "IBM",
            True,
        ),
        ("string_match", "A boat sank. We raised this boat.", "A boat", "this boat", True),
        ("j_demonstrative", "A boat sank. We raised this boat.", "A boat", "this boat", True),
        ("j_definite", "A boat sank. We raised the boat.", "A boat", "the boat", True),
        ("number_agreement", "The boats sank. We saw it.", "The boats", "it", False),
        ("semantic_class_agreement", "Paris pleased the chef.", "Paris", "the chef", "no"),
        ("animacy_agreement", "The boat pleased him.", "The boat", "him", "no"),
        ("apposition", "Ann Lee, the mayor, left.", "Ann Lee , the mayor", "the mayor", True),
        ("binding", SELF, "Henry", "himself", "required"),
        ("binding", SELF, "Paul", "himself", "free"),
        ("binding", "Henry hurt him.", "Henry", "him", "forbidden"),
        ("nested", "We met her son.", "her son", "her", True),
        ("same_maximal_np", "We met the son of a king.", "the son of a king", "a king", True),
        ("word_distance", SELF, "Paul", "Henry", 2),
        ("mention_distance", SELF, "Paul", "himself", 2),
        ("hobbs_rank", "The cook met a sailor. We liked him.", "The cook", "him", 1),
        ("hobbs_rank", "The cook met a sailor. We liked him.", "a sailor", "him", 2),
        ("nickname", "William Hart came. Bill sat down.", "William Hart", "Bill", True),
        ("demonym", "Italy lost. The Italians wept.", "Italy", "The Italians", True),
        ("name_overlap", CLINTON, "Mrs. Clinton", "Clinton", "same"),
        ("numeral_match", "Two boats sank. We saw three boats.", "Two boats", "three boats", "new"),
        ("speech_role", '"I am tired," said Emma.', "I", "Emma", "speaker"),
        ("compatible_distance", "Tom gave Ann and Carl a cup. He left.", "Tom", "He", 1),
        ("own_subject", "Ada sold her boat.", "Ada", "her", True),
    ],
)
def test_a_features_value(table_of, name, text, antecedent, anaphor, expected):
    assert value(table_of(text), name, antecedent, anaphor) == expected


def test_cluster_features_pool_what_the_mentions_know(table_of):
    table = table_of("The doctor left. She ran. He sat. She slept.")
    linked = table.with_columns(cluster=np.array([0, 0, 2, 3]))
    pairs = Pairs(linked, np.array([0, 0]), np.array([2, 3]))
    assert features.cluster_size(pairs).tolist() == [2, 2]
    assert features.cluster_recency(pairs).tolist() == [1, 2]
    assert features.cluster_gender(pairs)[0] < 0 < features.cluster_gender(pairs)[1]


def test_the_table_has_the_pair_its_features_and_its_label():
    documents = corefkit.read("sample", split="dev")
    table, candidates = extract(documents, sampling="soon"), extract(documents)
    blind = extract([one.without_chains() for one in documents])
    assert candidates.drop(columns="label").equals(blind.drop(columns="label"))
    assert list(table.columns[7:]) == [*SOON, "label"]
    assert len(SOON_2001) == 12 and set(SOON_2001) < set(SOON)
    # Soon's pairs: one antecedent for each anaphor, and only nearer mentions beside it.
    for _, pairs in table.groupby(["document", "j_start", "j_end"], observed=True):
        assert pairs.label.sum() == 1
        assert pairs.mention_distance[pairs.label].item() == pairs.mention_distance.max()


def test_every_feature_is_described_and_runs_on_rule_mentions():
    table = extract(corefkit.read("sample", split="dev")[:1], features=ENTITY)
    assert list(table.columns[7:-1]) == list(ENTITY)
    assert all(getattr(features, name).__doc__ for name in ENTITY)


def test_candidates_are_bounded_yet_reach_a_far_name(table_of):
    table = table_of("Ada Byrne left. " + "We saw a dog. " * 100 + "Byrne came back.")
    (pairs,) = candidate_pairs(table)
    assert np.bincount(pairs.j.row).max() < WINDOW + 15
    assert 0 in pairs.i.row[pairs.j.text == "Byrne"]

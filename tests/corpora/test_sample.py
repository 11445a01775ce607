import pytest

import corefkit
from corefkit.corpora import SAMPLE

pytestmark = pytest.mark.filterwarnings("error::corefkit.CorefkitWarning")

ALWAYS_REFERRING = {"he", "him", "his", "she", "her", "they", "them", "their", "i", "me", "my"}


@pytest.fixture(scope="module")
def documents():
    return corefkit.read(SAMPLE)


def test_the_splits_share_no_document():
    splits = [corefkit.read(SAMPLE, split=split) for split in ("train", "dev", "test")]
    assert [len(split) for split in splits] == [14, 3, 3]
    assert len({document.name for split in splits for document in split}) == 20


def test_documents_are_short_and_varied(documents):
    assert all(200 <= len(document.words) <= 400 for document in documents)
    assert len({document.genre for document in documents}) >= 6
    assert sum(len(set(document.speakers or ())) > 1 for document in documents) >= 3


def test_there_are_no_singletons_and_no_mention_leaves_its_sentence(documents):
    for document in documents:
        assert min(map(len, document.chains)) > 1
        for start, end in document.mention_spans:
            assert not any(start < cut < end for cut in document.sentence_starts)


def test_every_personal_pronoun_is_in_a_chain(documents):
    for document in documents:
        spans = set(document.mention_spans)
        for index, word in enumerate(document.words):
            if word.lower() in ALWAYS_REFERRING:
                assert (index, index + 1) in spans, (document.name, index)


def test_no_chain_mixes_genders_or_numbers(documents):
    kinds = [{"he", "him", "his"}, {"she", "her"}, {"it", "its"}, {"they", "them", "their"}]
    for document in documents:
        for chain in document.chains:
            texts = {" ".join(document.words[start:end]).lower() for start, end in chain}
            assert sum(bool(texts & kind) for kind in kinds) <= 1, (document.name, texts)

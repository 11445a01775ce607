import pytest

from corefkit.neural.pieces import Pieces

tokenizers = pytest.importorskip("tokenizers")
transformers = pytest.importorskip("transformers")


def test_sentencepiece_gets_no_space_before_punctuation_and_clitics():
    vocabulary = ["<unk>", "▁", "▁Ada", "'", "s", "▁(", "boat", "▁boat", ")", "▁)", ",", "▁,"]
    backend = tokenizers.Tokenizer(tokenizers.models.Unigram([(one, -1) for one in vocabulary], 0))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend)
    pieces = Pieces.of(tokenizer, ["Ada", "'s", "(", "boat", ")", ",", "boat"])
    assert pieces.ids.tolist() == tokenizer("Ada's (boat), boat")["input_ids"]
    assert pieces.word.tolist() == [0, 1, 1, 2, 3, 4, 5, 6]

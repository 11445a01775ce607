"""The neural systems at a size for tests, with an encoder that needs no download."""

import string

import pytest

import corefkit


def make_encoder(folder, seed=0, kind="bert", **special):
    """A small encoder with random weights. It knows the sample's common words and all letters."""
    torch = pytest.importorskip("torch", reason="needs the neural extra")
    import transformers
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    words = [word.lower() for one in corefkit.read("sample", split="train") for word in one.words]
    letters = [*string.ascii_lowercase, *string.digits, *string.punctuation]
    common = sorted({word for word in words if words.count(word) > 1 or len(word) > 4})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{one}" for one in letters)]
    vocabulary = {piece: at for at, piece in enumerate(dict.fromkeys([*pieces, *common]))}
    splitter = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    splitter.normalizer = normalizers.BertNormalizer()
    splitter.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    splitter.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, unk_token="[UNK]")
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= special or {"intermediate_size": 32, "max_position_embeddings": 130}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(vocabulary), **sizes)
    torch.manual_seed(seed)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def settings(name, encoder):
    spans = {"hidden": 32, "widest": 5, "antecedents": 20, "epochs": 8, "learning_rate": 0.01}
    spans |= {"passage": 300, "precision": "float32"}
    return {
        "e2e": spans,
        "c2f": spans | {"context": encoder},
        "bert": spans | {"encoder": encoder, "encoder_rate": 0.003},
        "hybrid": {"encoder": encoder, "hidden": 24, "epochs": 2, "folds": 2, "rounds": 30},
        "tuned": {"encoder": encoder, "hidden": 24, "epochs": 1, "rank": 2, "rounds": 30}
        | {"learning_rate": 0.005, "precision": "float32"},
        "word-ranker": {"encoder": encoder, "depth": 1.0, "hidden": 48, "epochs": 20, "rank": 8}
        | {"learning_rate": 0.01, "precision": "float32"},
        "clark-manning": {"hidden": 48, "epochs": 4, "learning_rate": 0.01},
    }[name]

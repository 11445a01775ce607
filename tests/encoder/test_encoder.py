"""Fetching an encoder, splitting words into its pieces and caching its graph, with no PyTorch."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import tokenizers
import weightless
from hypothesis import given
from hypothesis import strategies as st

from corefkit import CorefkitError
from corefkit.encoder.pieces import spaced, windows
from corefkit.encoder.published import Published
from corefkit.encoder.session import Recipe
from corefkit.errors import CorefkitWarning
from corefkit.parallel import free_cores, parallel_map, workers

COMMIT = "a" * 40


@pytest.fixture
def folder(tmp_path):
    fixture = Path(__file__).parents[1] / "data" / "models" / "weightless" / "encoder"
    return weightless.fill(fixture, tmp_path / "encoder")


def test_words_are_spaced_as_in_prose():
    words = ["She", "said", ",", '"', "Do", "n't", "(", "ever", ")", "re", "-", "use", '"', "."]
    assert "".join(spaced(words)) == ' She said, "Don\'t (ever) re-use".'


def test_every_word_has_its_own_pieces_and_none_is_a_mark(folder):
    splitter = Published(str(folder), 1).splitter
    pieces = splitter.split(["zq", "\u200b", "x" * 50, "\ud83d"])
    assert pieces.word.tolist() == [0, 0, 1, *[2] * 12, 3]
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert list(map(tokenizer.id_to_token, pieces.ids[:3])) == ["z", "##q", "[UNK]"]
    assert len(splitter.split(["[UNK]"]).ids) > 1


def test_sentencepiece_gets_no_space_before_punctuation_and_clitics(folder):
    vocabulary = ["<unk>", "▁", "▁Ada", "'", "s", "▁(", "boat", "▁boat", ")", "▁)", ",", "▁,"]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.Unigram([(one, -1) for one in vocabulary], 0)
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))
    pieces = Published(str(folder), 1).splitter.split(["Ada", "'s", "(", "boat", ")", ",", "boat"])
    assert pieces.ids.tolist() == tokenizer.encode("Ada's (boat), boat").ids
    assert pieces.word.tolist() == [0, 1, 1, 2, 3, 4, 5, 6]


@given(st.integers(0, 3000), st.integers(4, 512), st.booleans())
def test_windows_fit_and_own_each_piece_once(length, size, overlapping):
    found = windows(length, size, size // 4 * overlapping)
    assert [at for one in found for at in range(one.own_start, one.own_end)] == list(range(length))
    for one in found:
        assert 0 <= one.start <= one.own_start < one.own_end <= one.end <= length
        assert one.end - one.start <= size


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_an_encoder_with_a_file_cut_short_is_refused(folder, name, share):
    os.truncate(folder / name, int(share * (folder / name).stat().st_size))
    with pytest.raises(CorefkitError, match=r"cannot be opened .* --set encoder="):
        Published(str(folder), 1)


def test_a_graph_is_built_once_for_its_weights_and_again_if_damaged(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path / "cache"))
    built, build = [], Recipe.int8
    monkeypatch.setattr(Recipe, "int8", lambda recipe: built.append(1) or build(recipe))
    encoder, layer = Published(str(folder), 1), "encoder.layer.0.attention.self.query"
    ones = np.ones((encoder.config["hidden_size"], 1))
    plain = Recipe(encoder, {}, 1)
    with ThreadPoolExecutor(3) as threads:
        [graph] = set(threads.map(Recipe.cached_int8, [plain] * 3))
    assert len(built) == 1
    [entry] = tmp_path.glob("cache/encoders/*.npz")
    entry.write_bytes(entry.read_bytes().replace(b"Gelu", b"Relu"))
    assert plain.cached_int8() == graph
    others = [plain._replace(attended=2), plain._replace(encoder=Published(str(folder), 0.5))]
    for up in (ones, -ones):
        adapters = {f"{layer}.up.weight": up, f"{layer}.down.weight": ones.T}
        others.append(plain._replace(adapters=adapters))
    assert len({graph, *map(Recipe.cached_int8, others)}) == 5
    monkeypatch.setenv("COREFKIT_CACHE", str(entry))
    with pytest.warns(CorefkitWarning, match="cache cannot be written"):
        assert plain.cached_int8() == graph


def test_threads_follow_the_cores_the_variable_and_the_workers(monkeypatch):
    def in_a_worker(_):
        os.environ.pop("OMP_NUM_THREADS")  # A Dask worker need not have it.
        return free_cores()

    monkeypatch.setattr("joblib.cpu_count", lambda **_: 6)
    for setting, cores in (("", 6), ("1", 1), ("4,2", 4), ("64", 6), ("0", 6)):
        monkeypatch.setenv("OMP_NUM_THREADS", setting)
        assert free_cores() == cores
    with workers(2):
        assert list(parallel_map(in_a_worker, [0])) == [1]


def test_onnx_runtime_keeps_no_record_of_its_use_to_send_home(folder, tmp_path):
    script = (
        "import os, sys; from corefkit.encoder.session import Published, Recipe\n"
        "Recipe(Published(sys.argv[1], 1), {}, 1).int8()\n"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    env = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    env.pop("ORT_DISABLE_TELEMETRY")
    (tmp_path / "home").mkdir()
    subprocess.run([sys.executable, "-c", script, folder], env=env, check=True)
    assert not list(tmp_path.glob("home/**/*onnxruntime*"))


class Hub(BaseHTTPRequestHandler):
    """Serves its `folder` under any name, and cuts the weights short if it `is_failing`."""

    def do_GET(self):
        self.server.requests.append(self.path)
        files = {file.name: file.read_bytes() for file in self.server.folder.iterdir()}
        path = self.path.partition("?")[0]
        if "/resolve/" in path:
            content = files[path.rpartition("/")[2]]
        elif "/tree/" in path:
            listed = [
                {
                    "type": "file",
                    "path": name,
                    "size": len(one),
                    "oid": hashlib.sha1(one).hexdigest(),
                }
                for name, one in files.items()
            ]
            content = json.dumps(listed).encode()
        else:
            siblings = [{"rfilename": name} for name in files]
            content = json.dumps({"id": "ada/tiny", "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(content).hexdigest())
        is_cut = self.command == "GET" and self.server.is_failing and path.endswith("safetensors")
        content = content[:100] if is_cut else content
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_a_first_run_that_fails_says_what_to_do_and_later_ones_need_no_hub(folder, tmp_path):
    script = (
        "import sys; from corefkit import CorefkitError\n"
        "from corefkit.encoder.published import Published\n"
        "for name in sys.argv[1:]:\n"
        "    try: print(Published(name, 1).fingerprint)\n"
        "    except CorefkitError as error: print(error)"
    )

    def opened(*names, offline=""):
        # The hub's client reads its settings as it is imported, so this needs a new process.
        env = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_address[1]}", "no_proxy": "*"}
        env |= {"HF_HOME": str(tmp_path), "COREFKIT_OFFLINE": offline}
        hub.requests.clear()
        command = [sys.executable, "-c", script, *names]
        return subprocess.check_output(command, env=env, text=True).splitlines()

    whole = Published(str(folder), 1).fingerprint
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.folder, hub.requests, hub.is_failing = folder, [], True
        Thread(target=hub.serve_forever, daemon=True).start()
        [message] = opened("ada/tiny@v1.0")
        assert "cannot be fetched" in message and "Run this again" in message
        hub.is_failing = False
        [message] = opened("ada/tiny@v1.0", offline="1")
        assert "COREFKIT_OFFLINE forbids" in message and not hub.requests
        assert opened("ada/tiny@v1.0") == [whole]
        assert opened("ada/tiny@v1.0", f"ada/tiny@{COMMIT}") == [whole] * 2 and not hub.requests
        hub.shutdown()

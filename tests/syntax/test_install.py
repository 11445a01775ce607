"""What a new machine lacks: OpenMP, and the spaCy pipeline, which is served here on loopback."""

import hashlib
import sys
import threading
import zipfile
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import spacy

from corefkit import CorefkitError
from corefkit.syntax import pipeline
from corefkit.syntax.pipeline import RELEASE, ensure_pipeline, load_pipeline


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """A blank pipeline, served in place of the real one, to a machine that has none."""
    spacy.blank("en").to_disk(tmp_path / RELEASE)
    (path := tmp_path / "site" / RELEASE / f"{RELEASE}-py3-none-any.whl").parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as archive:
        for file in (tmp_path / RELEASE).rglob("*"):
            archive.write(file, file.relative_to(tmp_path))
    for name in ("COREFKIT_SPACY", "COREFKIT_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PATH", "")  # No conda to fall back on.
    monkeypatch.setattr(pipeline, "find_spec", lambda name: None)
    monkeypatch.setattr(pipeline, "check_components", lambda nlp: None)
    monkeypatch.setattr(pipeline, "_load", cache(pipeline._load.__wrapped__))
    monkeypatch.setitem(pipeline.WHEEL_SHA256, "en", hashlib.sha256(path.read_bytes()).hexdigest())
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(
            "spacy.about.__download_url__", f"http://127.0.0.1:{server.server_port}"
        )
        yield path
        server.shutdown()


def test_a_download_with_another_checksum_is_not_used(wheel, tmp_path):
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("extra", "")
    with pytest.raises(CorefkitError, match="does not have the published SHA-256"):
        ensure_pipeline()
    assert not list((tmp_path / "cache").rglob("config.cfg"))


@pytest.mark.parametrize("damaged", ["vocab/vectors", "meta.json"])
def test_a_damaged_copy_is_fetched_again(wheel, damaged):
    (file := Path(ensure_pipeline()) / damaged).write_bytes(b"")
    assert load_pipeline().lang == "en"
    assert file.stat().st_size


@pytest.mark.parametrize(
    ("variable", "message"),
    [("COREFKIT_OFFLINE", "damaged, and COREFKIT_OFFLINE"), ("COREFKIT_SPACY", "cannot be loaded")],
)
def test_a_damaged_copy_that_may_not_be_replaced_is_named(wheel, monkeypatch, variable, message):
    (file := Path(ensure_pipeline()) / "vocab" / "vectors").write_bytes(b"")
    monkeypatch.setenv(variable, ensure_pipeline())
    with pytest.raises(CorefkitError, match=message):
        load_pipeline()
    assert file.read_bytes() == b""


def test_a_missing_openmp_library_is_named_with_the_remedy(cli, tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("import ctypes; ctypes.CDLL('no-libgomp.so.1')")
    (tmp_path / "a.txt").write_text("Ada sold her boat.")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    outcome = cli("predict", tmp_path / "a.txt")
    assert (outcome.status, outcome.err[:25]) == (2, "LightGBM cannot be loaded")
    assert "brew install libomp" in outcome.err

"""The core neither needs nor imports the neural extra."""

import subprocess
import sys

import pytest

from corefkit.systems.catalogue import NEURAL


@pytest.mark.parametrize("missing", ["torch", "transformers"])
@pytest.mark.parametrize("name", NEURAL)
def test_a_neural_system_says_how_to_install_it(name, missing, cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, missing, None)
    outcome = cli("train", "sample", "--system", name, "--out", tmp_path / "model")
    assert outcome.status == 2
    assert "make setup-neural" in outcome.err


def test_resolving_a_text_imports_none_of_it_and_nothing_that_only_training_needs(tmp_path):
    # spaCy imports PyTorch wherever it finds it, unless it is kept from doing so.
    (tmp_path / "torch.py").write_text("raise SystemExit('PyTorch was imported')")
    (tmp_path / "a.txt").write_text("Ada sold her boat.")
    script = (
        "import atexit, sys; from corefkit.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    command = [sys.executable, "-c", script, "predict", "a.txt", "--to", "resolved"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Ada's boat" in done.stdout
    needless = {
        "safetensors",
        "transformers",
        "onnxruntime",
        "corefkit.neural",
        "corefkit.report.viewer",
    }
    needless |= {"sklearn", "scipy.stats", "scipy.optimize", "matplotlib"}
    assert needless.intersection(done.stderr.split()) == set()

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


def test_resolving_a_text_needs_none_of_it(soon_model, tmp_path):
    # spaCy imports PyTorch wherever it finds it, so it is hidden.
    (tmp_path / "torch.py").write_text("raise ImportError")
    script = (
        "import sys; sys.path.insert(0, sys.argv[2]); import corefkit;"
        "assert corefkit.load(sys.argv[1]).predict('Ada sold her boat.').clusters;"
        "print(sorted({'safetensors', 'transformers', 'corefkit.neural'} & sys.modules.keys()))"
    )
    command = [sys.executable, "-c", script, soon_model, tmp_path]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"

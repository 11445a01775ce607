"""Faults lose nothing: a full disk, an interrupt, a closed pipe, an output that is an input."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from corefkit.files import atomic_folder, contents, current_folder

FOLDER = Path(__file__).parent / "data" / "formats"
CORPUS = FOLDER / "ontonotes.v4_gold_conll"
CONVERT = [sys.executable, "-m", "corefkit", "convert", "--to", "conll"]

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices and limits")


@pytest.fixture
def earlier(tmp_path):
    """An output of an earlier run, which must be the only file in its folder afterwards."""
    path = tmp_path / "out" / "earlier.conll"
    path.parent.mkdir()
    path.write_text("earlier")
    yield path
    assert path.read_text() == "earlier"
    assert list(path.parent.iterdir()) == [path]


def test_bad_input_halfway_keeps_the_earlier_output(earlier, cli):
    bad = FOLDER / "refuse_unclosed.conll"
    assert cli("convert", CORPUS, bad, "--to", "conll", "--out", earlier).status == 2


@linux_only
def test_a_full_disk_keeps_the_earlier_output(earlier):
    capped = ["sh", "-c", 'ulimit -f 1 && exec "$@"', "sh", *CONVERT, CORPUS, "--out", earlier]
    result = subprocess.run(capped, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith(f"{earlier}: cannot be written")


@linux_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_earlier_output(earlier, tmp_path, number):
    os.mkfifo(pipe := tmp_path / "input")
    process = subprocess.Popen(
        [*CONVERT, CORPUS, pipe, "--out", earlier],
        stderr=subprocess.PIPE,
        # A shell starts background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with pipe.open("w"):  # This returns once the command has written the first file's documents.
        process.send_signal(number)
        _, errors = process.communicate()
    assert process.returncode == 128 + number
    assert b"Traceback" not in errors


@linux_only
@pytest.mark.parametrize("copies", [1, 30])
@pytest.mark.parametrize("fault", ["closed pipe", "full device"])
def test_standard_output_that_fails_gives_no_traceback(fault, copies):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe, Path("/dev/full").open("w") as full:  # noqa: PTH123
        result = subprocess.run(
            [*CONVERT, *[FOLDER / "litbank.conll"] * copies],
            stdout=pipe if fault == "closed pipe" else full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert result.returncode == (141 if fault == "closed pipe" else 2)
    assert "Error" not in result.stderr
    assert ("No space left" in result.stderr) == (fault == "full device")


@linux_only
def test_pipes_and_an_ascii_locale_carry_utf_8():
    text = (FOLDER / "litbank.conll").read_bytes()
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    result = subprocess.run(
        [*CONVERT, "/dev/stdin"], input=text, capture_output=True, env=environment
    )
    assert result.stdout == text


@pytest.mark.parametrize(
    ("data", "out"),
    [
        ("in/litbank.conll", "in/litbank.conll"),
        ("in", "in/../in/litbank.conll"),
        ("in/litbank.conll", "link"),
        ("in/brat_relations.ann", "in/brat_relations.txt"),
    ],
)
def test_an_input_is_never_overwritten(tmp_path, cli, data, out):
    shutil.copytree(FOLDER, tmp_path / "in")
    (tmp_path / "link").symlink_to(tmp_path / "in" / "litbank.conll")
    before = (tmp_path / out).read_bytes()
    outcome = cli("convert", tmp_path / data, "--to", "jsonl", "--out", tmp_path / out)
    assert (outcome.status, "one of the inputs" in outcome.err) == (2, True)
    assert (tmp_path / out).read_bytes() == before


def test_a_folder_is_not_replaced_by_a_file(earlier, cli):
    assert cli("convert", CORPUS, "--to", "jsonl", "--out", earlier.parent).status == 2


def test_an_interrupted_folder_keeps_the_earlier_one(earlier, tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_folder(earlier.parent) as draft:
        (draft / earlier.name).write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [earlier.parent]


@linux_only
def test_a_descriptor_is_written_as_the_shell_opened_it(tmp_path, cli):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as stream:
        (tmp_path / "link").symlink_to(f"/dev/fd/{stream.fileno()}")
        assert cli("convert", CORPUS, "--to", "conll", "--out", tmp_path / "link").status == 0
    assert log.read_text() == "earlier\n" + cli("convert", CORPUS, "--to", "conll").out


def fill(folder, files):
    with atomic_folder(folder) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def files_in(folder):
    paths = [path for entry in contents(folder) for path in (entry, *entry.glob("*"))]
    root = current_folder(folder)
    return {path.relative_to(root).as_posix(): path.read_text() for path in paths if path.is_file()}


def test_a_kill_at_any_step_leaves_the_old_files_or_the_new_in_the_same_folder(
    tmp_path, monkeypatch
):
    old, new = {"a": "old", "b": "old", "part/c": "old"}, {"a": "new", "part/d": "new"}
    fill(folder := tmp_path / "model", old)
    (folder / ".gitignore").write_text("*")
    inode, states = folder.stat().st_ino, []

    def copying_first(call):
        """A copy of the folder before a change to it is what a kill there would leave."""

        def change(*arguments, **options):
            states.append(shutil.copytree(folder, tmp_path / str(len(states))))
            return call(*arguments, **options)

        return change

    with monkeypatch.context() as patch:
        for name in ("rename", "unlink", "link", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        fill(folder, new)
    found = list(map(files_in, states))
    assert found == [old] * found.count(old) + [new] * found.count(new)
    assert (found[0], found[-1], folder.stat().st_ino) == (old, new, inode)
    for state in [*states, folder]:
        fill(state, {"e": "next"})
        assert sorted(path.name for path in state.iterdir()) == [".gitignore", "e"]

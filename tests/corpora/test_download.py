"""`corefkit download`, against a server on loopback."""

import json
import socket
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import corefkit
from corefkit.corpora import published_folds

pytestmark = pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class LoginPage(Files):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"Please log in.")


class Server(ThreadingHTTPServer):
    request_queue_size = 32


@contextmanager
def serving(handler):
    with Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def mirror(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upstream")
    for name in ("github-raw", "languages"):
        with tarfile.open(shared / "upstream" / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    with serving(partial(Files, directory=folder)) as url:
        yield url


def test_ontogum_has_the_published_words_chains_and_trees(mirror, shared, cli):
    outcome = cli("download", "ontogum", "--base-url", mirror)
    assert outcome.status == 0
    assert "CC BY 4.0" in outcome.err
    assert "Zeldes" in outcome.err
    for split in ("train", "dev", "test"):
        ours = corefkit.read("data/ontogum", split=split)
        published = corefkit.read(shared / "corpora" / "ontogum", split=split)
        assert ours == published
        assert [d.syntax for d in ours] == [d.syntax for d in published]


def test_narc_has_its_splits_and_heads_from_its_trees(mirror, cli, tmp_path):
    outcome = cli("download", "narc", "--base-url", mirror)
    assert (outcome.status, "CC0" in outcome.err) == (0, True)
    sizes = [len([*tmp_path.glob(f"data/narc/{split}/*")]) for split in ("train", "dev", "test")]
    assert sizes == [284, 31, 31]
    [document] = corefkit.read("data/narc/dev/ap~20050210-762251.conllu")
    assert (document.heads[0, 6], document.heads[3, 6]) == (1, 5)


def test_litbank_has_the_splits_of_fold_0(mirror, shared, cli, tmp_path, monkeypatch):
    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.conll")}

    monkeypatch.setenv("COREFKIT_DATA_URL", mirror)
    assert cli("download", "litbank", "--out", "books").status == 0
    assert contents(tmp_path / "books") == contents(shared / "corpora" / "litbank")


def test_any_fold_of_litbank_can_be_taken_and_all_ten_are_listed(mirror, cli, tmp_path):
    for fold in (0, 3):  # The second download moves the documents between the splits.
        outcome = cli("download", "litbank", "--fold", fold, "--base-url", mirror)
        assert (outcome.status, f"fold {fold}" in outcome.err) == (0, True)
        if fold == 0:
            edited = next(tmp_path.glob("data/litbank/test/*"))
            edited.write_bytes(edited.read_bytes() + b"# corrected\n")
    [moved] = tmp_path.glob(f"data/litbank/*/{edited.name}")
    assert (moved != edited, moved.read_bytes().endswith(b"# corrected\n")) == (True, True)
    folds = published_folds("data/litbank")
    assert folds[3]["test"] == corefkit.read("data/litbank", split="test") != folds[0]["test"]
    assert {tuple(map(len, fold.values())) for fold in folds} == {(80, 10, 10)}
    assert len({document.name for fold in folds for document in fold["test"]}) == 100
    assert published_folds("sample") is None


@pytest.mark.parametrize(("name", "fold"), [("litbank", 10), ("litbank", -1), ("gap", 1)])
def test_a_fold_that_does_not_exist_is_refused(cli, name, fold):
    with serving(LoginPage) as url:
        outcome = cli("download", name, "--fold", fold, "--base-url", url)
    assert (outcome.status, f"no fold {fold}" in outcome.err) == (2, True)


def test_downloading_again_keeps_edits_and_restores_what_is_missing(mirror, shared, cli, tmp_path):
    table = tmp_path / "data" / "gap" / "gap-validation.tsv"
    assert cli("download", "gap", "--base-url", mirror).status == 0
    table.write_text("corrected")
    table.with_name("mine.tsv").write_text("mine")
    outcome = cli("download", "gap", "--base-url", mirror)
    assert (outcome.status, f"{table.name}: this differs" in outcome.err) == (0, True)
    assert (table.read_text(), table.with_name("mine.tsv").read_text()) == ("corrected", "mine")
    table.unlink()
    assert cli("download", "gap", "--base-url", mirror).status == 0
    assert table.read_bytes() == (shared / "corpora" / "gap" / table.name).read_bytes()


def test_a_cache_that_cannot_be_written_is_done_without(mirror, cli, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert cli("download", "gap", "--base-url", mirror).status == 0


def test_a_wrong_checksum_writes_nothing(cli, tmp_path):
    with serving(LoginPage) as url:
        outcome = cli("download", "gap", "--base-url", url)
    assert (outcome.status, "checksum" in outcome.err) == (2, True)
    assert not (tmp_path / "data").exists()


def test_being_offline_is_explained(cli):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        outcome = cli("download", "ontogum", "--base-url", url)
    assert (outcome.status, "Check the connection" in outcome.err) == (2, True)


def test_nothing_is_fetched_when_downloads_are_forbidden(cli, monkeypatch):
    monkeypatch.setenv("COREFKIT_OFFLINE", "1")
    with serving(LoginPage) as url:
        outcome = cli("download", "gap", "--base-url", url)
    assert (outcome.status, "COREFKIT_OFFLINE" in outcome.err) == (2, True)


def test_another_folder_is_never_replaced(cli, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with serving(LoginPage) as url:
        outcome = cli("download", "gap", "--out", tmp_path, "--base-url", url)
    assert (outcome.status, "not an earlier download" in outcome.err) == (2, True)


def test_passages_of_every_layout_are_cut_and_a_lost_source_costs_only_its_own(
    shared, cli, tmp_path
):
    with tarfile.open(shared / "upstream" / "passages-sample.tar.xz") as archive:
        archive.extractall(served := tmp_path / "served", filter="data")
    with serving(partial(Files, directory=served)) as url:
        outcome = cli("download", "passages", "--base-url", url)
    assert (outcome.status, "of its 1,524 passages" in outcome.err) == (0, True)
    out, repos = tmp_path / "data" / "passages", set()
    for name in ("train.json", "dev.json"):
        expected = [
            passage
            for passage in json.loads((shared / "corpora" / "passages" / name).read_bytes())
            if (served / "{repo}/{commit}/{path}".format(**passage["source"])).exists()
        ]
        assert json.loads((out / name).read_bytes()) == expected
        repos |= {passage["source"]["repo"] for passage in expected}
    credit = (out / "README.md").read_text(encoding="utf-8")
    assert (len(repos), credit.count("https://"), "model-labelled" in credit) == (10, 10, True)


def test_a_server_with_none_of_the_passages_writes_nothing(cli, tmp_path):
    with serving(partial(Files, directory=tmp_path / "nothing")) as url:
        outcome = cli("download", "passages", "--base-url", url)
    assert (outcome.status, (tmp_path / "data").exists()) == (2, False)

"""Worker processes, and a real Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count, islice
from multiprocessing.connection import Connection

import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.corpora import SAMPLE
from corefkit.errors import InputError, warn
from corefkit.parallel import Workers
from corefkit.resolver.streaming.run import Tally

PLUGIN = '''
from corefkit.features import feature

@feature
def shouted_on_a_cluster(pairs):
    """The anaphor is in capitals."""
    return [text.isupper() for text in pairs.j.text]
'''


@pytest.fixture
def texts(tmp_path, monkeypatch):
    """Fifty texts, in batches of two or three."""
    monkeypatch.setattr("corefkit.parallel.BATCH_WORDS", 25)
    sentences = [words for one in corefkit.read(SAMPLE / "dev") for words in one.sentences]
    lines = (json.dumps({"text": " ".join(words)}) + "\n" for words in sentences[:50])
    path = tmp_path / "texts.jsonl"
    path.write_text("".join(lines))
    return path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_processes_keep_the_order_and_pass_on_what_happens_in_them():
    def square(number):
        if number == 40:
            raise InputError("a.txt", 3, "too large.")
        if number == 2:
            warn("Two is even.")
        time.sleep(0.05 * (number == 0))
        return number * number

    def cut_short():
        yield from (3, 4)
        raise InputError("b.txt", 1, "cut short.")

    with Workers(2) as workers:
        numbers = count()
        with pytest.warns(CorefkitWarning, match="Two is even"):
            assert list(islice(workers.map(square, numbers), 30)) == [n * n for n in range(30)]
        assert next(numbers) < 40
        with pytest.raises(InputError, match=r"a\.txt:3: too large"):
            list(workers.map(square, [40]))
        before = []
        with pytest.raises(InputError, match="cut short"):
            before.extend(workers.map(square, cut_short()))
        assert before == [9, 16]
        with pytest.raises(CorefkitError, match="worker process died"):
            list(workers.map(os._exit, [1]))


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_worker_that_is_killed_while_it_sends_a_large_result_hangs_nothing():
    def die_while_sending(_):
        send = Connection._send

        def send_half(pipe, content):
            send(pipe, content[: max(len(content) // 2, 4)])
            if len(content) > 1000:
                os.kill(os.getpid(), signal.SIGKILL)

        Connection._send = send_half
        return bytes(5_000_000)

    with Workers(2) as workers, pytest.raises(CorefkitError, match="worker process died"):
        list(workers.map(die_while_sending, [0]))


@pytest.mark.skipif(sys.platform != "linux", reason="spaCy forks only here")
def test_spacy_may_fork_after_a_warm_up_with_the_default_threads():
    script = (
        "import corefkit; nlp = corefkit.load().nlp; nlp.add_pipe('corefkit'); nlp('Hello.')\n"
        "docs = nlp.pipe(['Ada sold her boat.'] * 2, n_process=2, batch_size=1)\n"
        "print([len(doc.spans) for doc in docs])"
    )
    settings = {name: one for name, one in os.environ.items() if not name.endswith("_NUM_THREADS")}
    with subprocess.Popen(
        [sys.executable, "-c", script], env=settings, stdout=subprocess.PIPE, start_new_session=True
    ) as run:
        try:
            assert run.communicate(timeout=300)[0].strip() == b"[1, 1]"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)


def test_two_jobs_killed_outright_go_on_to_what_one_job_gives(cli, soon_model, texts, tmp_path):
    psutil = pytest.importorskip("psutil")
    out, journal = tmp_path / "out.jsonl", tmp_path / ".out.jsonl.partial" / "journal"
    script = "import corefkit.parallel as p, corefkit.cli as c; p.BATCH_WORDS = 25; c.main()"
    arguments = ["predict", "--model", soon_model, "--out", out]
    command = [sys.executable, "-c", script, *arguments, "--jobs", "2"]
    # Standard input stays open, so the run cannot finish before it is killed.
    with subprocess.Popen(command, stdin=subprocess.PIPE) as run:
        run.stdin.write(texts.read_bytes() + b"\n" * 5000)
        run.stdin.flush()
        wait_until(lambda: journal.exists() and journal.read_text().count("\n") > 2)
        workers = psutil.Process(run.pid).children()
        run.kill()

    def has_ended(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(lambda: len(workers) >= 2 and all(map(has_ended, workers)))
    texts = texts.rename(tmp_path / "stdin.jsonl")
    assert "Resuming after" in cli(*arguments, texts).err
    assert out.read_text() == cli("predict", "--model", soon_model, texts).out


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(
        n_workers=0, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **settings
    ) as running:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", running.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        running.processes_ = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in "ab"]
        try:
            wait_until(lambda: len(running.scheduler.workers) == 2)
            yield running
        finally:
            for process in running.processes_:
                process.kill()
                process.wait()


def test_a_cluster_trains_and_ablates_with_a_plugin_that_it_cannot_import(cli, cluster, tmp_path):
    from corefkit.features.registry import FEATURES

    plugin = tmp_path / "cluster_plugin.py"
    plugin.write_text(PLUGIN)
    arguments = ["ablate", SAMPLE / "dev", "--json", "--plugin", plugin]
    arguments += ["--features", "string_match,shouted_on_a_cluster"]
    try:
        remote, local = cli(*arguments, "--scheduler", cluster.scheduler_address), cli(*arguments)
    finally:
        FEATURES.pop("shouted_on_a_cluster", None)
    assert (remote.status, remote.out) == (0, local.out), remote.err
    assert cluster.scheduler.n_tasks >= 3
    assert not any(name.startswith("corefkit") for name in cluster.scheduler.worker_plugins)


def test_killing_a_worker_mid_run_changes_nothing(cli, cluster, soon_model, texts, monkeypatch):
    local, victim = cli("predict", texts, "--model", soon_model), cluster.processes_[0]

    def add(self, output, usual=Tally.add):
        usual(self, output)
        if victim.poll() is None:
            assert self.documents < 10
            victim.kill()
            victim.wait()

    monkeypatch.setattr(Tally, "add", add)
    remote = cli("predict", texts, "--model", soon_model, "--scheduler", cluster.scheduler_address)
    assert victim.returncode == -signal.SIGKILL
    assert (remote.status, remote.out) == (0, local.out), remote.err


def test_a_cluster_obeys_each_clients_pipeline(cluster, tmp_path, monkeypatch):
    def settings_there():
        with Workers(scheduler=cluster.scheduler_address) as workers:
            return set(workers.map(lambda _: os.environ.get("COREFKIT_SPACY") or None, range(6)))

    own = settings_there()
    (tmp_path / "mine").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COREFKIT_SPACY", "mine")
    assert settings_there() == {str((tmp_path / "mine").resolve())}
    monkeypatch.delenv("COREFKIT_SPACY")
    assert settings_there() == own


def test_a_worker_loads_the_function_once(cluster):
    seen = []

    def calls_so_far(_):
        seen.append(None)
        return os.getpid(), len(seen)

    with Workers(scheduler=cluster.scheduler_address) as workers:
        answers = list(workers.map(calls_so_far, range(12)))
    assert len(set(answers)) == 12
    assert os.getpid() not in dict(answers)


def test_a_lost_scheduler_is_reported_and_the_run_resumes(cli, cluster, texts, monkeypatch):
    import dask

    def add(self, output, usual=Tally.add):
        usual(self, output)
        cluster.close()

    monkeypatch.setattr(Tally, "add", add)
    address = cluster.scheduler_address
    arguments = ["predict", texts, "--model", "sieve", "--out", texts.with_name("out.jsonl")]
    with dask.config.set({"distributed.comm.timeouts.connect": "2s"}):
        outcomes = [cli(*arguments, "--scheduler", address) for _ in range(2)]
    for outcome, cause in zip(outcomes, ("the scheduler went", "no Dask scheduler"), strict=True):
        assert outcome.status == 2
        assert outcome.err.splitlines()[-1].startswith(f"{address}: {cause}")
    assert "Resuming after" in cli(*arguments).err

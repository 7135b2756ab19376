"""Many processes on one database, and kill -9. KERF_KILLS sets the number of kills."""

import json
import os
import random
import re
import shutil
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from harness import CASES
from stored import drafted, sql

HUGE = [CASES / "huge.json", "--set", "WHOLE_TILES=1"]
QUICK = [*HUGE, "--set", "BLOCK=64"]  # endless trials of one fast kernel
KILLS_EACH = -(-int(os.environ.get("KERF_KILLS", "12")) // 3)
ROWS = 6000


def count_trials(path):
    return sql(path, "SELECT count(*) FROM trials")[0][0]


def write_results(path, count, device):
    key = {"space": "blur", "device": device, "backend": "cuda", "size": {"n": 8}, "status": "ok"}
    rows = [{**key, "config": {"B": block}, "time_ms": block + 1} for block in range(count)]
    path.write_text(json.dumps({"rows": rows}))
    return path


def test_eight_writers_and_eight_readers(kerf):
    kerf.tune(*QUICK, "--trials", 1, "--db", "warm-up.db")  # compiles once for all
    kerf.db.touch()
    rounds = 5

    def write(number):
        if number < 4:
            result = kerf.tune(
                *QUICK, "--size", 1024 * (number + 1), "--trials", 20, "--budget", "5m"
            )
            return sum(result["trials"].values())
        for turn in range(rounds):
            name = f"GPU {number}-{turn}"
            results = write_results(kerf.folder / f"{name}.json", 20, name)
            kerf("import", results, "--db", f"{name}.db")
            kerf("import", results) if turn % 2 else kerf("merge", f"{name}.db")
        return 20 * rounds

    def read(number, writers):
        counts = []
        while not counts or not all(writer.done() for writer in writers):
            if number % 2:
                assert "locked" not in kerf("query", *HUGE).stderr
            counts.append(len(kerf.rows()))
            time.sleep(0.25)
        assert counts == sorted(counts)

    with ThreadPoolExecutor(16) as pool:
        writers = [pool.submit(write, number) for number in range(8)]
        for reader in [pool.submit(read, number, writers) for number in range(8)]:
            reader.result()
    assert count_trials(kerf.db) == sum(writer.result() for writer in writers) == 4 * 20 + 4 * 100
    assert sql(kerf.db, "PRAGMA integrity_check") == [("ok",)]


def processes_marked(mark):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark.encode() in environment.read_bytes():
                found.append(environment.parent.name)
    return found


def is_hot(journal):
    """SQLite fills in the journal's header just before it first changes the database."""
    with suppress(FileNotFoundError), journal.open("rb") as file:
        return any(file.read(8))
    return False


def kill(kerf, args, delay, once_writing):
    """Returns the command's log, or None if it ended first, after checking what must hold after
    any kill. With `once_writing`, the delay counts from the middle of a commit."""
    mark, journal = uuid.uuid4().hex, Path(f"{kerf.db}-journal")
    with kerf.start(*args, env={"KERF_TEST_MARK": mark}) as process:
        while once_writing and not is_hot(journal) and process.poll() is None:
            time.sleep(0.0002)
        time.sleep(delay)
        process.kill()
        assert kerf.json("query", *HUGE, "--exact")["match"] == "exact"
        log = process.communicate(timeout=30)[1]
    assert process.returncode in (0, -9), log
    assert sql(kerf.db, "PRAGMA integrity_check") == [("ok",)]
    deadline = time.monotonic() + 10
    while processes_marked(mark):
        assert time.monotonic() < deadline, "a worker outlived its controller"
        time.sleep(0.05)
    return log if process.returncode else None


@pytest.fixture
def tuned(kerf):
    kerf.tune(*QUICK, "--trials", 5)
    return kerf


def test_a_killed_tune_loses_no_reported_trial(tuned):
    chance = random.Random(1)
    for number in range(KILLS_EACH):
        before = set(sql(tuned.db, "SELECT config FROM trials"))
        args = ["tune", *QUICK, "--trials", 10**6, "--budget", "5m", "--seed", number]
        once_writing = number % 4 == 3
        log = kill(tuned, args, chance.uniform(0, 0.001 if once_writing else 3), once_writing)
        after = set(sql(tuned.db, "SELECT config FROM trials"))
        reported = max(map(int, re.findall(r"(\d+) trials", log)), default=0)
        assert before <= after and len(after - before) >= reported
    assert sum(tuned.tune(*QUICK, "--trials", 3)["trials"].values()) == 3


@pytest.mark.parametrize("command", ["merge", "import"])
def test_a_killed_bulk_write_adds_all_or_nothing(tuned, command):
    source, original = tuned.folder / "source", tuned.folder / "original.db"
    if command == "import":
        write_results(source, ROWS, "GPU")
    else:
        with drafted(tuned, source) as db:
            problem = db.problem()
            for block in range(ROWS):
                db.trial(problem, {"B": block}, block + 1)
    shutil.copy(tuned.db, original)
    before, start = count_trials(original), time.monotonic()
    tuned(command, source)
    duration, chance = time.monotonic() - start, random.Random(command)
    kills = 0
    while kills < KILLS_EACH:
        shutil.copy(original, tuned.db)
        once_writing = chance.random() < 0.5
        delay = chance.uniform(0, 0.002 if once_writing else duration)
        kills += kill(tuned, [command, source], delay, once_writing) is not None
        assert count_trials(tuned.db) in (before, before + ROWS)
    tuned(command, source)
    assert count_trials(tuned.db) == before + ROWS

"""Bad files, bad disks and held locks: each gets a clear message, and the data stays as it was."""

import ctypes
import os
import random
import resource
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest
from harness import CASES, ROOT, Kerf
from stored import contents, drafted, sql

RAGGED = CASES / "ragged.json"
READERS = [["export"], ["list"], ["query", RAGGED, "--exact"], ["report", "-o", "-"]]
WRITERS = [["merge", "other.db"], ["tune", RAGGED], ["prune"]]


def fill(kerf):
    for path, first in [("kerf.db", 0), ("other.db", 1000)]:
        with drafted(kerf, path) as db:
            db.trial(db.problem(version=1), {"B": 0}, 1.0)
            problem = db.problem(version=2)
            for block in range(first, first + 500):
                db.trial(problem, {"B": block}, 1.0)
    return kerf


@pytest.fixture(scope="module")
def template(tmp_path_factory, shared_cache):
    return fill(Kerf(tmp_path_factory.mktemp("template"), shared_cache)).folder


@pytest.fixture
def filled(kerf, template):
    shutil.copytree(template, kerf.folder, dirs_exist_ok=True)
    return kerf


@pytest.fixture(scope="module", autouse=True)
def locked_out(template, tmp_path_factory, shared_cache):
    """Commands that wait for a held lock. They start first, and wait while the other tests run."""
    kerf = Kerf(tmp_path_factory.mktemp("locked"), shared_cache)
    shutil.copytree(template, kerf.folder, dirs_exist_ok=True)
    with closing(sqlite3.connect(kerf.db)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        processes = {args[0]: kerf.start(*args) for args in [READERS[0], *WRITERS[:2]]}
        yield kerf, holder, processes
        for process in processes.values():
            process.kill()
            process.communicate()


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def truncate(by):
    return lambda path: os.truncate(path, path.stat().st_size - by)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (truncate(8192), "truncated"),
        (truncate(100), "truncated"),
        (lambda path: path.write_text("\n"), "not a kerf database"),
        (lambda path: path.write_text("space,time\n" * 999), "not a kerf database"),
        (lambda path: (path.unlink(), sql(path, "CREATE TABLE t(x)")), "another program's"),
        (lambda path: sql(path, "PRAGMA user_version = 99"), "newer kerf (format 99"),
        (lambda path: (path.unlink(), path.mkdir()), "a folder"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(filled, spoil, cause):
    spoil(filled.db)
    before = snapshot(filled.folder)
    for args in [*READERS, *WRITERS, ["merge", filled.db, "--db", "other.db"]]:
        assert cause in filled(*args, status=2).stderr, args
    assert snapshot(filled.folder) == before


def test_any_value_in_any_column_is_survived(filled, template):
    values = [None, "", "x" * 5000, b"\xff\x00", "[1]", '{"a":{"b":[]}}', -1, 2**62, 1e999]
    columns = sql(
        filled.db,
        "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c "
        "WHERE m.type = 'table' AND m.name NOT LIKE 'sqlite%' AND c.name <> 'id' "
        "AND (m.name, c.name) <> ('winners', 'problem_id')",
    )
    chance = random.Random(1)
    for _ in range(25):
        shutil.copy(template / "kerf.db", filled.db)
        for table, column in chance.sample(columns, 3):
            sql(filled.db, f"UPDATE OR IGNORE {table} SET {column} = ?", chance.choice(values))
        for args in [["export", "--all"], ["list"], READERS[3], ["merge", filled.db, "--db", "m"]]:
            result = filled(*args, status=None, errors="replace")
            assert result.returncode in (0, 2), result.stderr


def test_a_trigger_in_the_file_never_runs(filled):
    sql(filled.db, "CREATE TRIGGER t AFTER INSERT ON trials BEGIN DELETE FROM trials; END")
    assert filled.json("merge", "other.db")["trials"] == 1001


@pytest.mark.parametrize("name", [":memory:", "file:x.db?mode=memory", "new/é #1.db"])
def test_a_path_is_only_a_path(filled, name):
    filled("merge", "other.db", "--db", name)
    assert contents(filled.folder / name) == contents(filled.folder / "other.db")


def obey_permissions():
    """Root ignores them, unless it gives up CAP_DAC_OVERRIDE."""
    pr_capbset_drop, cap_dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0) == 0


@contextmanager
def read_only(*paths):
    for path in paths:
        path.chmod(0o555)
    try:
        yield {"preexec_fn": obey_permissions}
    finally:
        for path in paths:
            path.chmod(0o755)


@pytest.mark.parametrize("part", ["its folder", "the file"])
def test_read_only_places_can_be_read_but_not_written(filled, part):
    before = snapshot(filled.folder)
    with read_only(filled.folder if part == "its folder" else filled.db) as user:
        assert len(filled.json("export", **user)["rows"]) == 1
        for args in WRITERS:
            assert f"{part} is read-only" in filled(*args, status=1, **user).stderr, args
    assert snapshot(filled.folder) == before


def test_no_database_is_created_in_a_read_only_folder(filled):
    with read_only(filled.folder) as user:
        result = filled("merge", "other.db", "--db", "new.db", status=1, **user)
    assert "its folder is read-only" in result.stderr


def test_a_full_disk_loses_nothing(filled):
    size = filled.db.stat().st_size
    before = snapshot(filled.folder)
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size + 8192,) * 2)}
    assert "disk or a quota is full" in filled("merge", "other.db", status=1, **full).stderr
    assert "cannot write" in filled("export", "--all", "-o", "a.json", status=1, **full).stderr
    assert snapshot(filled.folder) == before


def leave_unfinished_write(kerf, source):
    """The two files as a writer that is killed leaves them."""
    with closing(sqlite3.connect(source)) as writer:
        writer.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE trials SET time_ms = 99;")
        shutil.copy(f"{source}-journal", f"{kerf.db}-journal")
        shutil.copy(source, kerf.db)


def test_a_reader_undoes_a_killed_write_or_names_the_remedy(filled):
    intact = (filled.folder / "other.db").read_bytes()
    leave_unfinished_write(filled, filled.folder / "other.db")
    assert filled.db.read_bytes() != intact
    for paths in [[filled.db], [filled.folder / "kerf.db-journal"], [filled.folder]]:
        with read_only(*paths) as user:
            assert "unfinished write" in filled("export", status=1, **user).stderr
    assert {row["time_ms"] for row in filled.rows()} == {1.0}
    assert filled.db.read_bytes() == intact
    assert not (filled.folder / "kerf.db-journal").exists()


def schema(path):
    return sorted(sql(path, "SELECT name, sql FROM sqlite_master"))


@pytest.mark.parametrize(
    "sample", sorted((ROOT / "tests/fixtures").glob("format-*.db")), ids=lambda path: path.stem
)
def test_every_released_format_is_read_and_migrated(kerf, sample):
    shutil.copy(sample, kerf.db)
    rows = kerf.rows()
    assert {row["status"] for row in rows} >= {"ok", "wrong", "crashed", "compile_error"}
    device = next(row["device"] for row in rows if row["space"] == "ragged")
    answer = kerf.json("query", RAGGED, "--device", device)
    assert (answer["match"], answer["stale"]) == ("exact", False)
    assert kerf.json("query", "ragged", "--device", device)["config"] == answer["config"]
    assert kerf.db.read_bytes() == sample.read_bytes()
    kerf("merge", kerf.db, "--db", "new.db")
    assert kerf.rows("--db", "new.db") == rows
    kerf.tune(RAGGED, "--size", 4096)
    assert schema(kerf.db) == schema(kerf.folder / "new.db")
    assert len(kerf.rows()) == len(rows) + 4


def test_a_held_lock_is_given_up_on(locked_out, template):
    kerf, holder, processes = locked_out
    for name, process in processes.items():
        assert process.wait(timeout=60) == 1
        waited = 30 if name == "merge" else 10  # tune reads before it writes
        assert f"locked by another process (waited {waited} s)" in process.stderr.read()
    holder.close()
    assert snapshot(kerf.folder) == snapshot(template)

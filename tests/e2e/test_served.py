"""What is served from a file of format 1: as it was shipped, migrated, and merged."""

import json
import shutil
import subprocess

import pytest
from applications import PROGRAMS, run, with_libraries
from harness import BUILD, CASES, ROOT
from known_answers import variant
from stored import compact, sql

SAMPLE = ROOT / "tests/fixtures/format-1.db"


def migrate(kerf):
    (kerf.folder / "empty.db").touch()
    kerf("merge", "empty.db")
    assert sql(kerf.db, "PRAGMA user_version") == [(2,)]


def merge_into_new(kerf):
    kerf.db.rename(kerf.folder / "old.db")
    kerf("merge", "old.db")


@pytest.fixture
def old(kerf):
    shutil.copy(SAMPLE, kerf.db)
    return kerf


@pytest.fixture(
    params=[lambda _: None, migrate, merge_into_new], ids=["read", "migrated", "merged"]
)
def take_up(request):
    return request.param


def query(kerf, space, *words):
    ((device,),) = sql(kerf.db, "SELECT name FROM devices")
    return kerf.json("query", space, "--device", device, *words)


def add_failure(kerf, space_id, size, config):
    sql(
        kerf.db,
        "INSERT INTO problems(id, space_id, device_id, objective, constants, size, origin) "
        "VALUES(9, ?, 1, 'kernel', '{}', ?, '')",
        space_id,
        compact(size),
    )
    sql(
        kerf.db,
        "INSERT INTO trials(problem_id, config, status, reach) VALUES(9, ?, 'wrong', 'untested')",
        compact(config, sort_keys=True),
    )


def test_winners_stay_served_unless_their_rows_show_a_failure(old, take_up):
    add_failure(old, 2, {"n": 3000000}, {"MODE": 1, "BLOCK": 64})
    take_up(old)
    before = old.db.read_bytes()
    own, other = query(old, "ragged"), query(old, "ragged", "--size", 999)
    assert (own["config"], own["verified_here"]) == ({"WHOLE_TILES": 1, "BLOCK": 128}, True)
    assert (other["config"], other["verified_here"]) == ({"WHOLE_TILES": 0, "BLOCK": 64}, False)
    assert query(old, "traps")["config"]["MODE"] == 1
    assert query(old, "traps", "--size", 999)["config"]["MODE"] == 0
    pinned = query(old, "ragged", "--size", 999, "--set", "WHOLE_TILES=1")
    assert pinned["failed"]
    assert " at 1031 (" in pinned["failure"]
    assert old.db.read_bytes() == before


def test_a_ragged_failure_keeps_its_size(old):
    sql(old.db, """UPDATE problems SET size = '{"w":640,"h":480}' WHERE id = 1""")
    sql(old.db, "UPDATE trials SET message = 'at 263x67 R=2: y: x' WHERE reach = 'exact-size'")
    migrate(old)
    sizes = sql(old.db, "SELECT DISTINCT size FROM vetoes WHERE space_id = 1")
    assert sizes == [('{"w":263,"h":67}',)]


def test_another_tolerance_voids_passes_and_failures(old, take_up):
    take_up(old)
    assert query(old, variant(old.folder, "ragged", tolerance={"rel": 1e-7}))["stale"]
    pinned = ["--set", "MODE=2"]
    assert query(old, CASES / "traps.json", *pinned)["failed"]
    assert not query(old, variant(old.folder, "traps", tolerance={"rel": 9}), *pinned)["failed"]


def test_a_later_trial_under_another_tolerance_displaces_nothing(old):
    other = shutil.copy(SAMPLE, old.folder / "other.db")
    sql(other, "UPDATE judges SET id = id + 1, tolerance = 'looser'")
    sql(other, "UPDATE trials SET judge_id = judge_id + 1, measured_at = measured_at + 3600")
    old("merge", other)
    answer = query(old, "ragged")
    assert (answer["match"], answer["stale"]) == ("exact", False)


def test_query_tells_the_evidence(old):
    migrate(old)
    sql(old.db, "UPDATE trials SET tied = 1 WHERE problem_id = 2 AND config LIKE '%:0}'")
    sql(
        old.db,
        "UPDATE trials SET verified_range = ?, confirmed = 1, unchecked = 'races' "
        "WHERE reach = 'any-size'",
        json.dumps({"n": [1, 70000]}),
    )
    answer = query(old, "traps")
    assert answer["ties"] == [{"BLOCK": 64, "MODE": 0}]
    assert (answer["confirmed"], answer["unchecked"]) == (True, "races")
    assert answer["verified_range"] == {"n": [1, 70000]}
    verified = [query(old, "traps", "--size", n)["verified_here"] for n in (1, 70000, 70001)]
    assert verified == [True, True, False]
    printed = old("query", "traps", "--device", answer["device"]).stdout
    assert "here; it passed from 1 to 70000" in printed
    assert "within noise of 1 other" in printed


def test_a_winner_of_another_driver_is_not_verified_here(kerf):
    kerf.tune(CASES / "ragged.json", "--size", 64, "--set", "WHOLE_TILES=0", "--set", "BLOCK=64")
    assert kerf.json("query", "ragged", "--size", 64)["verified_here"]
    sql(kerf.db, "UPDATE judges SET driver = 'an older one'")
    answer = kerf.json("query", "ragged", "--size", 64)
    assert (answer["match"], answer["verified_here"]) == ("exact", False)


def test_a_plan_of_what_is_known_to_fail_is_refused(old):
    program = old.folder / "run_once"
    run("gcc", f"-I{ROOT}", PROGRAMS / "run_once.c", f"-L{BUILD}", "-lkerf", "-o", program)
    done = subprocess.run(
        [program, "opencl"],
        input="traps kernel n=4096 MODE=3\n",
        env=with_libraries(old.env, BUILD),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "traps has nothing that is known to work here" in done.stderr
    assert "crashed" in done.stderr

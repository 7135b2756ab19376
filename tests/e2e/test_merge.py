"""kerf merge and kerf prune."""

import itertools
import random

import pytest
from stored import START, contents, drafted, sql


def draft_at_random(kerf, path, choose):
    """Few distinct values, so that rows of different files collide and tie."""
    with drafted(kerf, path) as db:
        for version, device in itertools.product([0, 1, choose([2, 3])], ["A", "B"]):
            problem = db.problem(
                version=version,
                device=device,
                default=choose([None, {"B": 1}, {"B": 2}]),
                stored_at=choose([1, 2]),
                work_bytes=choose([None, 8, 16]),
                limit_gb_per_s=choose([None, 100, 200]),
            )
            for block in range(40):
                time_ms = choose([None, 1.0, 2.0])
                db.trial(
                    problem,
                    {"B": choose([block, block + 40])},
                    time_ms,
                    driver=choose(["1", "2"]),
                    at=choose([5, 6]),
                    first_tried_at=choose([1, 2, 3]),
                    transient=not time_ms and choose([0, 1]),
                    rank_ms=time_ms and choose([None, 1.0]),
                    reach=choose(["untested", "any-size"]),
                    registers=choose([None, 32]),
                    message=choose([None, "x"]),
                )


@pytest.mark.parametrize("seed", range(2))
def test_order_grouping_and_repeats_make_no_difference(kerf, seed):
    paths = [kerf.folder / f"{name}.db" for name in "abc"]
    choose = random.Random(seed).choice
    for path in paths:
        draft_at_random(kerf, path, choose)
    inputs = [path.read_bytes() for path in paths]
    kerf("merge", *paths)
    expected = contents(kerf.db)
    for number, order in enumerate(itertools.permutations(paths)):
        kerf("merge", *order, "--db", f"{number}.db")
        assert contents(kerf.folder / f"{number}.db") == expected
    assert kerf.json("merge", *paths, kerf.db)["new_trials"] == 0
    assert contents(kerf.db) == expected
    assert [path.read_bytes() for path in paths] == inputs
    kerf("merge", paths[2], "--db", paths[1])
    kerf("merge", paths[1], "--db", paths[0])
    assert contents(paths[0]) == expected


def test_which_of_two_trials_is_kept(kerf):
    with drafted(kerf) as db:
        problem = db.problem()
        db.trial(problem, {"B": 1}, 1.0, at=1)
        db.trial(problem, {"B": 2}, 2.0, at=1)
        db.trial(problem, {"B": 3}, 3.0, at=1, rank_ms=3.0)
        db.trial(problem, {"B": 5}, 0.5, at=1)
    with drafted(kerf) as db:
        problem = db.problem()
        db.trial(problem, {"B": 1}, at=2)
        db.trial(problem, {"B": 2}, at=2, status="crashed", transient=1)
        db.trial(problem, {"B": 4}, 2.5, at=2, rank_ms=2.5)
        db.trial(problem, {"B": 5}, 0.5, at=1, rank_ms=0.5)  # a copy from before the last finals
    assert [(row["config"]["B"], row["status"], row["finalist"]) for row in kerf.rows()] == [
        (4, "ok", True),
        (3, "ok", True),
        (5, "ok", False),
        (2, "ok", False),
        (1, "wrong", False),
    ]
    dates = sql(kerf.db, "SELECT first_tried_at, measured_at FROM trials WHERE status = 'wrong'")
    assert dates == [(START + 1, START + 2)]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE trials SET config = '{'",
        "UPDATE trials SET status = 'fine'",
        "UPDATE trials SET time_ms = NULL",
        "UPDATE problems SET size = NULL",
        "DROP TABLE judges",
    ],
)
def test_one_bad_input_stops_them_all(kerf, damage):
    for number, name in enumerate(["kerf.db", "good.db", "bad.db"]):
        with drafted(kerf, name) as db:
            db.trial(db.problem(), {"B": number}, 1.0)
    sql(kerf.folder / "bad.db", damage)
    before = kerf.db.read_bytes()
    assert "bad.db is damaged" in kerf("merge", "good.db", "bad.db", status=2).stderr
    assert kerf.db.read_bytes() == before


def test_a_missing_input_creates_nothing(kerf):
    assert "no such file" in kerf("merge", "shard-*.db", status=2).stderr
    assert "no database" in kerf("prune", status=2).stderr
    assert list(kerf.folder.iterdir()) == []


def test_prune_deletes_stale_results_and_nothing_else(kerf):
    with drafted(kerf, "current.db") as db:
        db.trial(db.problem(version=2), {"B": 1}, 1.0)
        db.trial(db.problem(version=0), {"B": 1}, 1.0)
        db.trial(db.problem(version=1, backend="opencl"), {"B": 1}, 1.0)
        db.trial(db.problem("sum", version=2), {"B": 1}, 1.0)
    with drafted(kerf) as db:
        db.trial(db.problem("sum", version=1), {"B": 1}, 1.0)
        old = db.problem(version=1, device="Retired")
        for block in range(1000):
            db.trial(old, {"B": block}, 1.0, driver="0.9")
    kerf("merge", "current.db")
    before = kerf.db.read_bytes()
    assert "Would delete 1001 stale trials" in kerf("prune", "--dry-run").stdout
    assert kerf.db.read_bytes() == before
    gone = {"space": "sum", "backend": "cuda", "fingerprint": "1", "problems": 1, "trials": 1}
    assert kerf.json("prune", "sum") == {"dry_run": False, "stale": [gone]}
    assert "Deleted 1000 stale trials" in kerf("prune").stdout
    assert contents(kerf.db) == contents(kerf.folder / "current.db")
    assert sql(kerf.db, "SELECT DISTINCT name, driver FROM devices, judges") == [("GPU One", "1.0")]
    assert kerf.db.stat().st_size < len(before) / 2
    assert "Nothing is stale" in kerf("prune").stdout

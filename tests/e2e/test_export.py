"""kerf export: what it selects, and how each format writes it."""

import csv
import io
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import CASES
from stored import drafted, sql


@pytest.fixture
def filled(kerf):
    with drafted(kerf) as db:
        old = db.problem(version=1)
        db.trial(old, {"B": 1}, 0.1)
        small = db.problem(version=2, constants={"R": 2}, default={"B": 32, "MODE": "a"})
        db.trial(small, {"B": 32, "MODE": "a"}, 4.0, rank_ms=4.0)
        db.trial(small, {"B": 64, "MODE": "b"}, 0.30000000000000004 + 1, rank_ms=1.3, registers=40)
        db.trial(small, {"B": 128, "MODE": "a"}, 1.0)
        db.trial(small, {"B": 256, "MODE": "a"}, message="element 3 differs")
        large = db.problem(version=2, constants={"R": 8}, size={"width": 1920, "height": 1080})
        db.trial(large, {"B": 16, "MODE": "a"}, 9.0)
        other = db.problem("sum", "GPU One Mini", "opencl", {"n": 8}, objective="end-to-end")
        db.trial(other, {"T": 2}, 5.0)
    return kerf


def winners(kerf, *args):
    return [row["config"].get("B", "sum") for row in kerf.json("export", *args)["rows"]]


def test_a_finalist_wins_and_its_row_is_exact(filled):
    row = filled.json("export")["rows"][0]
    expected = {
        "space": "blur",
        "device": "GPU One",
        "backend": "cuda",
        "objective": "kernel",
        "size": {"width": 640, "height": 480},
        "constants": {"R": 2},
        "config": {"B": 64, "MODE": "b"},
        "status": "ok",
        "time_ms": 0.30000000000000004 + 1,
        "default_ms": 4,
        "registers": 40,
        "spill_bytes": None,
        "verified": True,
        "stale": False,
        "measured_at": "2023-11-14T22:13:20Z",
    }
    assert {key: row[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ([], [64, 16, "sum"]),
        (["blur", "--all"], [64, 32, 128, 256, 16]),
        (["--stale"], [1, 64, 16, "sum"]),
        (["--device", "mini"], ["sum"]),
        (["--device", "gpu one"], [64, 16]),
        (["--device", "one", "--backend", "cuda"], [64, 16]),
        (["--device", "OpenCL"], ["sum"]),
        (["--objective", "end-to-end"], ["sum"]),
        (["--size", "1920x1080", "--size", "8"], [16, "sum"]),
        (["--size", "1920"], []),
        (["--set", "R=2.0"], [64]),
        (["--set", "MODE=a", "--set", "width=640"], [32]),
    ],
)
def test_filters(filled, args, expected):
    assert winners(filled, *args) == expected


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["blurr"], 'did you mean "blur"'),
        (["--device", "H100"], "no such device"),
        (["--device", "cuda", "--backend", "opencl"], "disagree"),
        (["--size", "0x5"], "above 0"),
        (["--set", "R"], "NAME=VALUE"),
        (["--format", "jsn"], 'did you mean "json"'),
        (["--json", "--format", "csv"], "disagree"),
        (["--db", "missing.db"], "no database at missing.db"),
        (["-o", "link.db"], "the database itself"),
    ],
)
def test_bad_command_lines(filled, args, cause):
    (filled.folder / "link.db").symlink_to(filled.db)
    before = filled.db.read_bytes()
    result = filled("export", *args, status=2)
    assert cause in result.stderr and result.stdout == ""
    assert filled.db.read_bytes() == before
    assert sorted(os.listdir(filled.folder)) == ["kerf.db", "link.db"]


def test_stale_results_are_announced_or_labelled(filled):
    assert "--stale" in filled("export", "--all").stderr
    assert [row["stale"] for row in filled.json("export", "blur", "--stale")["rows"]] == [1, 0, 0]
    assert "| stale |" in filled("export", "--stale", "--format", "markdown").stdout


def test_an_import_never_displaces_a_measured_winner(kerf):
    with drafted(kerf) as db:
        db.trial(db.problem(), {"B": 1}, 2.0)
        db.trial(db.problem(version=0), {"B": 2}, 1.0)
        db.trial(db.problem(version=0, device="GPU Two"), {"B": 3}, 1.0)
    rows = kerf.json("export")["rows"]
    assert [(r["config"]["B"], r["imported"], r["verified"]) for r in rows] == [
        (1, False, True),
        (3, True, False),
    ]
    assert winners(kerf, "--all") == [1, 2, 3]


def test_the_view_best_lists_current_winners(filled):
    assert sql(filled.db, "SELECT space, config, imported FROM best ORDER BY time_ms") == [
        ("blur", '{"B":64,"MODE":"b"}', 0),
        ("sum", '{"T":2}', 0),
        ("blur", '{"B":16,"MODE":"a"}', 0),
    ]


def test_csv_of_one_space_has_a_column_for_each_parameter(filled):
    rows = list(csv.DictReader(io.StringIO(filled("export", "blur", "--all").stdout)))
    assert [row["config.B"] for row in rows] == ["64", "32", "128", "256", "16"]
    assert (rows[0]["size"], rows[0]["size.width"]) == ("640x480", "640")
    assert rows[0]["config"] == "B=64 MODE=b"
    assert (rows[3]["status"], rows[3]["time_ms"]) == ("wrong", "")


def test_the_extension_picks_the_format(filled):
    for name, start in [("a.JSON", '{"rows"'), ("a.md", "| space"), ("a.txt", "space,")]:
        assert filled("export", "-o", name).stdout == ""
        assert (filled.folder / name).read_text().startswith(start)


@pytest.mark.parametrize("name", ["=1+1", " @x", "-2", 'a,"b"\nc', "<b>|*x*\\", "'); DROP--é"])
def test_text_stays_text(kerf, name):
    with drafted(kerf) as db:
        db.trial(db.problem(device=name), {"S": name, "N": -2}, 1.0, message=name)
    assert kerf.json("export")["rows"][0]["config"]["S"] == name
    (row,) = csv.DictReader(io.StringIO(kerf("export").stdout))
    guarded = "'" + name if name.strip()[0] in "=@-" else name
    assert row["device"] == row["config.S"] == row["message"] == guarded
    assert row["config.N"] == "-2"
    heading, _, line = kerf("export", "--format", "markdown").stdout.splitlines()
    bare = line.replace("\\\\", "").replace("\\|", "").replace("\\*", "")
    assert bare.count("|") == heading.count("|") and not set(bare) & set("<*\\")


def test_a_stalled_pipe_does_not_keep_writers_out(kerf):
    with drafted(kerf) as db:
        problem = db.problem()
        for block in range(2000):
            db.trial(problem, {"B": block}, 1.0)
    with kerf.start("export", "--all", "--json") as export:
        first = export.stdout.read(1)
        with closing(sqlite3.connect(kerf.db, timeout=0)) as writer:
            writer.execute("BEGIN EXCLUSIVE")
        assert len(json.loads(first + export.stdout.read())["rows"]) == 2000


def test_a_space_file_decides_what_is_stale(kerf):
    for name in ["ragged.json", "ragged.cl", "portable.h"]:
        shutil.copy(CASES / name, kerf.folder)
    tuned = kerf.tune("ragged.json", "--device", "opencl:0")
    (row,) = kerf.json("export", "ragged.json", "--device", "opencl:0")["rows"]
    assert (row["config"], row["time_ms"]) == (tuned["config"], tuned["time_ms"])
    assert (
        "space file itself" in kerf("export", "ragged.json", "-o", "ragged.json", status=2).stderr
    )
    with (kerf.folder / "ragged.cl").open("a") as source:
        source.write("\n#define EDITED 1\n")
    assert kerf.rows("ragged.json") == []
    assert [row["stale"] for row in kerf.rows("ragged.json", "--stale")] == [True] * 4
    assert [row["stale"] for row in kerf.rows("ragged")] == [False] * 4
    assert "Deleted 4 stale trials" in kerf("prune", "ragged.json").stdout

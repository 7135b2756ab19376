"""What exports say of vetoes, verified ranges, ties and changed tolerances."""

import csv
import io
import json
import shutil

import pytest
from harness import CASES
from stored import drafted
from vetoed import veto, with_evidence


@pytest.fixture
def filled(kerf):
    return with_evidence(kerf)


def test_the_winner_shows_its_evidence(filled):
    (row,) = filled.json("export")["rows"]
    assert list(row.items())[-8:] == [
        ("message", ""),
        ("confirmed", True),
        ("verified_range", {"width": [1, 4096], "height": [1, 2160]}),
        ("veto", ""),
        ("unchecked", "signed inputs"),
        ("tied", True),
        ("ties", 1),
        ("carried", False),
    ]
    assert row["config"] == {"B": 2}
    notes = "verified 1x1..4096x2160; within noise of 1 other, the default included; unchecked: sig"
    assert notes in filled("export", "--format", "markdown").stdout


def test_new_csv_columns_follow_the_released_ones(filled):
    (row,) = csv.DictReader(io.StringIO(filled("export").stdout))
    assert list(row)[28:33] == ["message", "size.width", "size.height", "config.B", "confirmed"]
    assert row["verified_range"] == "1x1..4096x2160"


def test_a_vetoed_trial_is_a_failure_with_its_cause(filled):
    row = filled.rows()[-1]
    assert (row["config"], row["status"], row["time_ms"]) == ({"B": 1}, "wrong", None)
    assert row["veto"] == row["message"] == "at 640x480: dst[3] is 0"
    assert not (row["verified"] or row["confirmed"] or row["verified_range"])
    assert filled.json("export", "--set", "B=1")["rows"] == []


@pytest.mark.parametrize("name", ["json", "t4", "kernel-tuner"])
def test_no_format_hands_on_a_vetoed_winner(filled, name):
    filled("export", "--all", "--format", name, "-o", "out.json")
    (result,) = filled.json("import", "out.json", "--db", "second.db")["results"]
    assert result["config"] == {"B": 2}


@pytest.mark.parametrize("others", [0, 40])
def test_a_failure_at_another_size_takes_the_range_away(filled, others):
    with drafted(filled) as db:
        for number in range(others):
            db.trial(db.problem(device=f"Other {number}"), {"B": 2}, 1.0, reach="any-size")
    veto(filled, '{"B":2}', '{"width":67,"height":5}', "dst[66] is 0")
    row, *rest = filled.json("export")["rows"]
    assert [other["reach"] for other in rest] == ["any-size"] * others
    assert (row["config"], row["reach"], row["verified_range"]) == ({"B": 2}, "exact-size", None)
    assert row["veto"] == "at 67x5: dst[66] is 0"


def test_verdicts_of_another_tolerance_are_stale(kerf):
    for name in ["ragged.json", "ragged.cl", "portable.h"]:
        shutil.copy(CASES / name, kerf.folder)
    kerf.tune("ragged.json", "--device", "opencl", "--trials", 1)
    path = kerf.folder / "ragged.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"tolerance": {"abs": 1e-9}}))
    done = kerf("export", "ragged.json", "--json")
    assert json.loads(done.stdout)["rows"] == [] and "tolerance" in done.stderr
    assert {row["stale"] for row in kerf.rows("ragged.json", "--stale")} == {True}
    assert {row["stale"] for row in kerf.rows("ragged")} == {False}

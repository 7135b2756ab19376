"""Manifests: reading them, the commands that take them, and recording one."""

import json
import os
import shutil
from pathlib import Path

import pytest
from applications import STRICT, run
from checkers import run_plans
from harness import CASES, wait_until
from processes import workers_of

LINES = [
    "\ufeff# Ours",
    "",
    '"my kernels/ragged.json" --size 1000 --SIZE=2^11  --weight 3 # the usual two',
    "\tsum_squares --size 5000",
    "gaussian --range 8x8..16x16 --set 'RADIUS = 2'",
]


@pytest.fixture
def manifest(kerf):
    shutil.copytree(CASES, kerf.folder / "app/my kernels")
    (kerf.folder / "app/list.txt").write_bytes("\r\n".join(LINES).encode())
    return ["--manifest", "app/list.txt"]


def test_every_command_takes_one(kerf, manifest):
    tuned = kerf.json("tune", *manifest, "--trials", 1, "--budget", "10m")["results"]
    assert [own["label"] for own in tuned[:3]] == ["ragged 1000", "ragged 2048", "sum_squares 5000"]
    assert {own["constants"]["RADIUS"] for own in tuned[3:]} == {2}
    kerf("tune", "ragged", "--size", 77, "--trials", 1)
    kerf("tune", "gaussian", "--size", "8x8", "--trials", 1)
    rows = json.loads(kerf("export", *manifest, "--json").stdout)["rows"]
    assert sorted(str(row["size"]) for row in rows) == sorted(str(own["size"]) for own in tuned)
    kerf("export", *manifest, "-o", "all.h")
    run("gcc", *STRICT, "-fsyntax-only", kerf.folder / "all.h")
    header = (kerf.folder / "all.h").read_text()
    assert all(f"kerf_{name}_lookup" in header for name in ["ragged", "sum_squares", "gaussian"])
    (kerf.folder / "app/list.txt").write_text("\n".join(LINES[:4]))
    assert [own["weight"] for own in kerf.json("bench", *manifest)["results"]] == [3, 3, 1]
    assert len(kerf.json("verify", *manifest)["results"]) == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gausian", "did you mean gaussian"),
        ("missing.json", "app/missing.json"),
        ("gaussian --sise 9x9", "did you mean --size"),
        ("gaussian --set RADUIS=2", "RADIUS"),
        ("gaussian --set RADIUS=99", "RADIUS is 99"),
        ("gaussian --size 9", "has 2 sizes"),
        ("gaussian --size", "needs a value"),
        ("gaussian --weight 0", "above 0"),
        ("gaussian --suite unusual", "neither a suite"),
        ("gaussian --objective speed", "end-to-end"),
        ("gaussian --size 9x9 --range 1x1..9x9", "a line of their own"),
        ('gaussian --set "BORDER=ZERO', "never closed"),
        ('{"problems": []}', "starts with a space's name"),
    ],
)
def test_a_mistake_is_refused_by_line_before_any_tuning(kerf, manifest, line, cause):
    (kerf.folder / "app/list.txt").write_text("\n".join([*LINES, line]))
    said = kerf("tune", *manifest, status=2).stderr
    assert "app/list.txt:6: " in said and cause in said.replace('"', "")
    assert not kerf.db.exists()


def test_what_cannot_go_with_a_manifest(kerf, manifest):
    assert "not both" in kerf("tune", "gaussian", *manifest, status=2).stderr
    assert "its lines" in kerf("verify", *manifest, "--size", 9, status=2).stderr
    assert "SPACE or --manifest" in kerf("bench", status=2).stderr
    kerf("export", *manifest, "-o", manifest[1], status=2)


def test_an_application_writes_the_manifest_of_what_it_asks_for(kerf, manifest):
    kerf.env["KERF_WRITE_MANIFEST"] = str(kerf.folder / "asked.txt")
    for sigma in [1, 2]:
        run_plans(kerf, f"gaussian end-to-end width=9 height=7 RADIUS=2 sigma={sigma}")
    kerf("query", "app/my kernels/ragged.json")
    assert Path(kerf.env.pop("KERF_WRITE_MANIFEST")).read_text().splitlines() == [
        "gaussian --size 9x7 --set RADIUS=2 --objective end-to-end",
        f'"{kerf.folder}/app/my kernels/ragged.json" --size 65536',
    ]
    kerf("tune", "--manifest", "asked.txt", "--trials", 1, "--budget", "10m")
    kerf("query", "ragged", "--exact")


def test_workers_can_have_a_low_priority(kerf):
    def is_nice(process):
        try:
            return os.getpriority(os.PRIO_PROCESS, process) == 19
        except ProcessLookupError:
            return False

    with kerf.start("tune", "gaussian", "--low-priority", "--budget", "10m") as tuner:
        wait_until(lambda: sum(map(is_nice, workers_of(tuner))) >= 2)
        assert not is_nice(tuner.pid)
        tuner.terminate()

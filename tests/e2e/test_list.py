"""kerf list."""

import json

from harness import ROOT
from stored import drafted


def test_every_built_in_is_listed_with_no_database(kerf):
    files = [json.loads(path.read_text()) for path in sorted((ROOT / "spaces").glob("*.json"))]
    listed = {space["name"]: space for space in kerf.json("list")["spaces"]}
    assert listed.keys() == {file["name"] for file in files}
    for file in files:
        assert listed[file["name"]]["size"] == file["size"]
        assert listed[file["name"]]["suites"] == list(file.get("suites", {}))
        assert listed[file["name"]]["presets"] == list(file.get("presets", {}))
    assert "holds no results" in kerf("list").stdout
    assert not kerf.db.exists()


def test_results_are_counted_by_kind(kerf):
    with drafted(kerf) as db:
        for version, n in [(0, 1), (1, 1), (2, 1), (1, 2), (2, 3), (2, 4)]:
            problem = db.problem(version=version, size={"n": n})
            db.trial(problem, {"B": 1}, 1.0)
            db.trial(problem, {"B": 2})
    keys = ["stale", "imported", "problems", "trials", "failed"]
    assert sorted([entry[key] for key in keys] for entry in kerf.json("list")["stored"]) == [
        [False, False, 3, 6, 3],
        [False, True, 1, 2, 1],
        [True, False, 2, 4, 2],
    ]
    assert ["blur", "GPU", "One", "cuda", "2", "4", "2", "stale"] in [
        line.split() for line in kerf("list").stdout.splitlines()
    ]

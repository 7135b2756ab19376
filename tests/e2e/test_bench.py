"""kerf bench, on PoCL."""

import json
import signal

import pytest
from harness import CASES, ROOT
from known_answers import LONG


@pytest.fixture
def small_space(kerf):
    """broadcast_sub, with one preset and a suite of two small problems."""
    space = json.loads((ROOT / "spaces" / "broadcast_sub.json").read_text())
    space["source"] = str(ROOT / "kernels" / "broadcast_sub.cl")
    space["launches"] = [launch for launch in space["launches"] if "source" not in launch]
    space["size"] = {"rows": 300, "cols": 80}
    space["presets"] = dict([next(iter(space["presets"].items()))])
    space["suites"] = {"two": [{"set": {"rows": 100}, "weight": 3}, {"set": {"rows": 200}}]}
    path = kerf.folder / "small.json"
    path.write_text(json.dumps(space))
    return path


def test_the_table_has_presets_default_winner_and_the_cpu(kerf, small_space):
    untuned = kerf("bench", small_space).stdout
    assert "not tuned yet" in untuned and "kerf tune with the same options" in untuned
    assert not kerf.db.exists()
    kerf.tune(small_space, "--trials", 2, *LONG)
    printed = kerf("bench", small_space).stdout
    for words in ("a block per column", "\ndefault", "\nwinner", "\nCPU", "threads", "GB/s"):
        assert words in printed
    for words in ("compile", "first run", "upload", "bounds", "With copies counted", "repaid"):
        assert words in printed


def test_a_suite_has_a_weighted_total(kerf, small_space):
    report = kerf.json("bench", small_space, "--suite", "two")
    first, second = report["results"]
    for key in ("time_ms", "cpu_ms", "with_copies_ms"):
        assert report["total"][key] == pytest.approx(3 * first[key] + second[key])
    parts = first["time_ms"] + first["upload_ms"] + first["download_ms"]
    assert first["with_copies_ms"] == pytest.approx(parts)
    assert (first["break_even_runs"] is None) == (parts >= first["cpu_ms"])
    assert "weighted total" in kerf("bench", small_space, "--suite", "two").stdout


def test_rows_with_one_configuration_have_one_time(kerf):
    kerf.tune(CASES / "ragged.json", "--trials", 1, *LONG)
    (result,) = kerf.json("bench", "ragged")["results"]
    default, winner = result["rows"]
    assert (default["kind"], winner["kind"], result["match"]) == ("default", "winner", "exact")
    assert default["time_ms"] == winner["time_ms"] and winner["config"] == result["config"]


def test_an_interrupt_keeps_the_finished_problems(kerf, small_space):
    sizes = [word for rows in range(100, 140) for word in ("--size", f"{rows}x80")]
    with kerf.start("bench", small_space, *sizes, "--json") as run:
        next(line for line in run.stderr if "2 of 40" in line)
        run.send_signal(signal.SIGINT)
        results = json.loads(run.stdout.read())["results"]
    assert run.returncode == 130 and 1 <= len(results) < 40


def test_a_share_far_above_the_limit_is_explained(kerf, small_space):
    space = json.loads(small_space.read_text()) | {"work": {"bytes": "10**6 * rows * cols"}}
    small_space.write_text(json.dumps(space))
    assert "less work than the space counts" in kerf("bench", small_space).stdout


def test_a_wrong_configuration_gets_no_time(kerf):
    assert "run kerf tune" in kerf("bench", CASES / "inplace.json", status=1).stderr
    kerf.tune(CASES / "inplace.json", *LONG)
    (result,) = kerf.json("bench", "inplace")["results"]
    default, winner = result["rows"]
    assert (default["status"], default["time_ms"], winner["status"]) == ("wrong", None, "ok")
    assert result["cpu_ms"] is None

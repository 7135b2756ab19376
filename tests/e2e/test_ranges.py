"""kerf tune --range, and plans that race the stored winners."""

import random
import subprocess

import numpy as np
import pytest
from small_spaces import Plan, share_environment, write_space
from stored import sql

MEASURE = 4
# MODE 0 is for even lengths and MODE 1 for odd ones. The other takes some 50 times as long.
KERNEL = """kernel void k(global float *y, global const float *x, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float w = x[i];
    for (int r = 0; r < (n % 2 == MODE ? 2 : 150); r++) w = w * 0.5f + 1e-9f * r;
    y[i] = x[i] + (w > 1e30f) + (FAULT);
}
"""


def write_modes(kerf, fault="0"):
    return write_space(kerf, "k.cl", KERNEL.replace("FAULT", fault), parameters={"MODE": [0, 1]})


def served(kerf, n, *flags):
    return kerf.json("query", "s.json", "--size", n, *flags)


def test_lookups_headers_and_merges_follow_the_rule(kerf):
    flags = ["--range", "8000..40000", "--trials", 16, "--budget", "10m"]
    results = kerf.json("tune", write_modes(kerf), *flags)["results"]
    assert [part["sizes"] for part in results[-1]["rule"]["parts"]] == ["n % 2 == 0", "n % 2 != 0"]
    sizes = random.Random(1).sample(range(8000, 40000), 8) + [100, 101, 50000, 50001]
    answers = [served(kerf, n) for n in sizes]
    for n, answer in zip(sizes[:8], answers, strict=False):
        assert answer["config"] == {"MODE": n % 2} and answer["verified_here"]
    assert all("rule" not in answer["reason"] for answer in answers[8:])

    kerf("export", "s.json", "-o", "tuned.h")
    calls = "".join(f'printf("%d ", kerf_s_lookup(name, {n})->mode);' for n in sizes)
    program = '#include <stdio.h>\n#include "tuned.h"\nint main(int c, char **v) {'
    (kerf.folder / "main.c").write_text(f"{program} const char *name = v[c - 1]; {calls} }}")
    subprocess.run(["cc", "-Wall", "-Werror", "main.c"], cwd=kerf.folder, check=True)
    for device in (answers[0]["device"], "a stranger's GPU"):
        printed = subprocess.check_output([kerf.folder / "a.out", device], text=True)
        asked = [served(kerf, n, "--device", device)["config"]["MODE"] for n in sizes]
        assert list(map(int, printed.split())) == asked

    kerf("merge", kerf.db, "--db", "other.db")
    assert "by the rule" in served(kerf, sizes[0], "--db", "other.db")["reason"]
    sql(kerf.db, "UPDATE blobs SET data = replace(data, ',1,2]', ',0,0]')")
    assert "nearest size" in served(kerf, sizes[0])["reason"]


def test_a_narrow_range_counts_each_size_once(kerf):
    flags = ["--range", "8000..8001", "--trials", 16, "--budget", "10m"]
    results = kerf.json("tune", write_modes(kerf), *flags)["results"]
    assert results[-1]["surveyed_sizes"] == 2


def test_a_runner_up_that_suits_more_sizes_is_served_verified_and_carried(kerf):
    flags = ["--range", "8000..40000", "--budget", "10m"]
    first = kerf.json("tune", write_modes(kerf), *flags, "--trials", 1, "--db", "sizes.db")
    searched = " || ".join(f"n == {own['size']['n']}" for own in first["results"])
    source = KERNEL.replace("n % 2 == MODE ? 2 : 150", f"MODE ? 30 : {searched} ? 2 : 300")
    (kerf.folder / "k.cl").write_text(source.replace("FAULT", "0"))
    results = kerf.json("tune", "s.json", *flags)["results"]
    assert {own["config"]["MODE"] for own in results} == {0}
    answer = served(kerf, 12345)
    assert answer["config"] == {"MODE": 1} and answer["verified_here"]
    assert "MODE=1" in kerf("verify", "s.json").stdout

    (kerf.folder / "k.cl").write_text(source.replace("FAULT", "n < 0"))
    kerf("verify", "s.json", "--carry")
    assert served(kerf, 12345)["config"] == {"MODE": 1}


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--range", "64.."], 2, "the least and the greatest"),
        (["--range", "0..64"], 2, "above 0"),
        (["--range", "64..8"], 2, "reversed"),
        (["--range", "8x8..64x64"], 2, "1 length"),
        (["--range", "8..64", "--size", 9], 2, "in place of"),
        (["--range", "8..64", "--set", "n=9"], 2, "both ends the same"),
        (["--range", "8..64", "--shard", "0/2"], 2, "--shard"),
        (["--range", "8..2^40"], 1, "beyond the device"),
    ],
)
def test_a_bad_range_is_refused(kerf, flags, status, cause):
    assert cause in kerf("tune", write_modes(kerf), *flags, status=status).stderr
    assert not kerf.db.exists()


def tune_both_and_move_to_another_device(kerf, monkeypatch, fault="0"):
    share_environment(kerf, monkeypatch)
    kerf("tune", write_modes(kerf, fault), "--size", 20000, "--size", 4001, "--budget", "10m")
    sql(kerf.db, "UPDATE devices SET name = 'another CPU'")


def test_a_plan_races_the_stored_winners_once(kerf, monkeypatch):
    tune_both_and_move_to_another_device(kerf, monkeypatch)
    assert Plan("s.json", 7001).answer()["config"] == {"MODE": 1}
    assert Plan("s.json", 7000).answer()["config"] == {"MODE": 1}
    for _ in range(2):
        plan = Plan("s.json", 7000, flags=MEASURE)
        assert plan.answer()["config"] == {"MODE": 0}
        assert "quickest of 2" in plan.answer()["reason"]
    x = np.arange(7000, dtype=np.float32)
    assert (plan.run(x, out=np.zeros_like(x)) == x).all()
    assert Plan("s.json", 10**7, flags=MEASURE).answer()["reason"].startswith("tuned")


def test_a_race_passes_over_a_winner_whose_output_differs(kerf, monkeypatch):
    tune_both_and_move_to_another_device(kerf, monkeypatch, fault="MODE == 1 && n == 7001")
    assert Plan("s.json", 7001, flags=MEASURE).answer()["config"] == {"MODE": 0}

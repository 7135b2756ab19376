"""kerf bench --against"""

import json

import pytest
from small_spaces import write_space

KERNEL = """kernel void k(global float *y, global const float *x, int n) {
    int i = get_global_id(0);
    volatile float level = 0;
    for (int round = 0; round < %d; round++)
        level = level / 2 + 1;
    if (%s)
        y[i] = x[i] + MODE * 0;
}
"""
AGAINST = ["bench", "s.json", "--against", "previous"]


def release(kerf, rounds=10, condition="i < n"):
    keys = {"name": "a|<b>", "parameters": {"MODE": [0, 1, 2]}}
    keys["reference"] = {"expected": {"y": "i"}}
    return write_space(kerf, "k.cl", KERNEL % (rounds, condition), **keys)


def test_far_more_work_fails_and_far_less_passes(kerf):
    kerf.tune(release(kerf, 300))
    before = kerf.db.read_bytes()
    release(kerf, 30000)
    (result,) = kerf.json(*AGAINST, status=1)["results"]
    assert (result["verdict"], result["retuned"]) == ("slower", False)
    assert result["before"]["config"] == result["after"]["config"]
    markdown = kerf(*AGAINST, "--format", "markdown", status=1).stdout
    assert markdown.startswith("### kerf: failed")
    assert "| a\\|&lt;b&gt; 1024 |" in markdown and "**slower**" in markdown
    assert kerf.db.read_bytes() == before
    kerf.tune(release(kerf, 1))
    (result,) = kerf.json(*AGAINST)["results"]
    assert result["retuned"] and result["slowdown"] < 0


@pytest.mark.parametrize(
    ("condition", "words"),
    [("i < n && (MODE != 2 || i > 0)", "MODE=2 was right"), ("i < n / 4 * 4", "was right")],
)
def test_what_is_now_wrong_fails(kerf, condition, words):
    kerf.tune(release(kerf))
    release(kerf, condition=condition)
    printed = kerf(*AGAINST, "--max-slowdown", "1000%", status=1).stdout
    assert words in printed and "The gate failed" in printed


def test_what_was_wrong_already_does_not(kerf):
    kerf.tune(release(kerf, condition="i < n / 4 * 4"))
    release(kerf, 9, "i < n / 4 * 4")
    assert kerf.json(*AGAINST, "--max-slowdown", "1000%")["passed"]


def test_there_must_be_an_earlier_version(kerf):
    release(kerf)
    assert "no earlier version" in kerf(*AGAINST, status=2).stderr
    assert "no database" in kerf("verify", "s.json", "--carry", status=2).stderr
    kerf.tune("s.json", "--trials", 1)
    assert "--against stored" in kerf(*AGAINST, status=2).stderr
    done = kerf("bench", "s.json", "--against", "stored", "--format", "json")
    assert json.loads(done.stdout)["results"][0]["verdict"] == "unchanged"
    assert "percentage" in kerf(*AGAINST, "--max-slowdown", "0.05", status=2).stderr
    assert "previous" in kerf("bench", "s.json", "--against", "v1", status=2).stderr


def test_an_edit_that_changes_no_code_passes(kerf):
    kerf.tune(release(kerf), "--trials", 1)
    (kerf.folder / "k.cl").write_text("/* Copies. */\n" + (kerf.folder / "k.cl").read_text())
    assert kerf.json(*AGAINST, "--max-slowdown", "1000%")["passed"]
    kerf.tune("s.json", "--trials", 1)
    assert kerf.json(*AGAINST)["results"][0]["verdict"] == "unchanged"

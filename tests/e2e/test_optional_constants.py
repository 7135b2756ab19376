"""Constants that a result's key leaves out while they have the space's own value."""

import pytest
from headers import COMPILERS, run_program
from small_spaces import write_space

KERNEL = """kernel void k(global float *y, global const float *x, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = x[i] * SCALE + CHOICE * 0;
}
"""


def write_scaled(kerf, scale=1):
    optional = {"SCALE": scale, "KIND": "plain"}
    return write_space(kerf, "k.cl", KERNEL, parameters={"CHOICE": [0, 1, 2]}, optional=optional)


@pytest.fixture
def tuned(kerf):
    """CHOICE is SCALE in each winner, and 0 in the default."""
    for scale in (1, 2):
        kerf("tune", write_scaled(kerf), "--set", f"SCALE={scale}", "--set", f"CHOICE={scale}")
    return kerf


@pytest.mark.parametrize("space", [[], ["s"], ["s.json"]])
def test_a_filter_knows_the_values_that_keys_leave_out(tuned, space):
    for setting, choices in {"SCALE=1": [1], "SCALE=2": [2], "KIND=plain": [1, 2]}.items():
        rows = tuned.json("export", *space, "--set", setting)["rows"]
        assert sorted(row["config"]["CHOICE"] for row in rows) == choices


def test_a_header_answers_for_the_values_that_were_set(tuned):
    look_up = 'printf("%d", kerf_s_lookup(NAME, 1000)->choice);'
    name = f'#define NAME "{tuned.json("query", "s.json")["device"]}"\n'
    for flags, choice in [([], "1"), (["--set", "SCALE=2"], "2"), (["--set", "SCALE=3"], "0")]:
        done = tuned("export", "s.json", "-o", "tuned.h", *flags)
        assert ("kerf_NAME_ask()" in done.stderr) == (not flags)
        assert run_program(tuned, name + look_up, COMPILERS) == choice


def test_a_header_holds_every_value(tuned):
    tuned("export", "s.json", "-o", "tuned.h")
    device = tuned.json("query", "s.json")["device"]
    asking = f'kerf_s_ask("{device}", 1000, scale, NULL, &match, &evidence)->choice'
    body = f'int match, evidence; for (int scale = 1; scale <= 3; scale++) printf("%d", {asking});'
    assert run_program(tuned, body, COMPILERS) == "120"


def test_another_value_in_the_space_makes_old_results_stale(tuned):
    assert tuned.json("query", "s.json")["verified_here"]
    assert not tuned.json("query", write_scaled(tuned, scale=3))["verified_here"]

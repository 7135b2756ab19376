"""kerf.kernel_tuner, on PoCL."""

import inspect
import json

import kernel_tuner
import numpy as np
import pytest

import kerf
from kerf.kernel_tuner import Unsupported, run_kernel, tune_kernel

N = 1000
ADD = """__kernel void add(__global float *c, __global const float *a, int n) {
    for (int k = 0; k < tile; k++) {
        int i = get_global_id(0) * tile + k;
        if (i < n) c[i] = a[i] + 1 + off;
    }
}"""
A = np.arange(N, dtype=np.float32)
PARAMETERS = {"block_size_x": [16, 32, 64], "tile": [1, 2], "off": [0]}
GRID = {"grid_div_x": ["block_size_x", "tile"]}


def arguments():
    return [np.zeros(N, np.float32), A, np.int32(N)]


def tune(parameters=PARAMETERS, source=ADD, **keys):
    return tune_kernel("add", source, N, arguments(), parameters, **{"quiet": True} | GRID | keys)


def configurations(results):
    return [(own["block_size_x"], own["tile"]) for own in results]


@pytest.mark.parametrize("function", [tune_kernel, run_kernel])
def test_the_arguments_are_kernel_tuners(function):
    theirs = list(inspect.signature(getattr(kernel_tuner, function.__name__)).parameters)
    assert list(inspect.signature(function).parameters)[: len(theirs)] == theirs


def test_every_configuration_is_timed_in_order_and_nothing_is_stored(command, capsys):
    results, env = tune(answer=[A + 1, None, None], iterations=3, quiet=False)
    assert configurations(results) == [(b, t) for b in (16, 32, 64) for t in (1, 2)]
    assert all(
        len(own["times"]) == 3 and np.isclose(own["time"], np.mean(own["times"])) for own in results
    )
    assert env["best_config"]["time"] == min(own["time"] for own in results)
    assert "block_size_x=64, tile=2, off=0, time=" in capsys.readouterr().out
    assert not command.db.exists()


@pytest.mark.parametrize(
    "restrictions",
    [
        ["block_size_x * tile == 32"],
        ["block_size_x * tile in {32}"],
        lambda p: p["block_size_x"] * p["tile"] == 32,
        [lambda block_size_x, tile: block_size_x * tile == 32],
    ],
)
def test_restrictions(restrictions):
    assert configurations(tune(restrictions=restrictions)[0]) == [(16, 2), (32, 1)]


def test_without_an_answer_outputs_may_differ():
    results, _ = tune(PARAMETERS | {"block_size_x": [16], "off": [0, 1]})
    assert len(results) == 4 and all("time" in own for own in results)


def test_a_wrong_answer_raises_unless_atol_or_verify_allow_it():
    nearly = PARAMETERS | {"block_size_x": [16], "tile": [1], "off": [0.25]}
    answer = [A + 1, None, None]
    with pytest.raises(RuntimeError, match="verification failed for: .*off=0.25"):
        tune(nearly, answer=answer)
    tune(nearly, answer=answer, atol=0.3)
    tune(nearly, answer=answer, verify=lambda want, got, atol: (got[0] - want[0] == 0.25).all())
    with pytest.raises(RuntimeError, match="verification failed"):
        tune(nearly, answer=answer, verify=lambda want, got, atol: (got[0] == want[0]).all())


def test_a_failure_costs_its_own_configuration():
    with pytest.warns(kerf.KerfWarning, match="1 of 2 configurations failed"):
        results, _ = tune({"block_size_x": [16], "tile": [1], "off": ["nowhere", 0]})
    assert [str(own.get("__error__")) for own in results] == ["CompilationFailedConfig", "None"]


def test_metrics_and_an_objective():
    metrics = {"width": lambda p: p["block_size_x"] * p["tile"], "twice": "2 * width"}
    _, env = tune(metrics=metrics, objective="twice", objective_higher_is_better=True)
    assert env["best_config"]["twice"] == 256


@pytest.mark.parametrize(
    ("strategy", "options", "count"),
    [("genetic_algorithm", {"max_fevals": 4}, 4), ("random_sample", {"fraction": 0.5}, 3)],
)
def test_a_strategy_keeps_its_budget(strategy, options, count):
    assert len(tune(strategy=strategy, strategy_options=options)[0]) == count


def test_a_cache_is_gone_on_from_and_kernel_tuner_reads_it(tmp_path):
    first, _ = tune(PARAMETERS | {"block_size_x": [16]}, cache="add")
    second, _ = tune(cache="add")
    assert [own["time"] for own in second[:2]] == [own["time"] for own in first]
    assert len(json.loads((tmp_path / "add.json").read_text())["cache"]) == 6
    replayed, _ = kernel_tuner.tune_kernel(
        "add", ADD, N, arguments(), PARAMETERS, cache="add", simulation_mode=True, quiet=True
    )
    assert sorted(own["time"] for own in replayed) == sorted(own["time"] for own in second)


def test_generated_code_defines_and_block_size_names():
    def generate(params):
        return ADD.replace("+ off", f"+ {params['threads']} * 0 + HALF - 0.5f")

    parameters = {"threads": [16, 32], "tile": [1]}
    keys = {"lang": "OpenCL", "block_size_names": ["threads"], "grid_div_x": ["threads"]}
    keys |= {"defines": {"tile": "tile", "HALF": lambda p: "0.5f"}}
    assert len(tune(parameters, generate, answer=[A + 1, None, None], **keys)[0]) == 2


def test_run_kernel_returns_copies():
    given = arguments()
    found = run_kernel("add", ADD, N, given, {"block_size_x": 16, "tile": 2, "off": 1}, **GRID)
    assert np.array_equal(found[0], A + 2) and found[2] == N and not given[0].any()


@pytest.mark.parametrize(
    "keys",
    [
        {"observers": [object()]},
        {"simulation_mode": True},
        {"lang": "C"},
        {"cmem_args": {"taps": A}},
        {"strategy_options": {"popsize": 3}, "strategy": "pso"},
    ],
    ids=lambda keys: next(iter(keys)),
)
def test_what_kerf_cannot_honour_is_refused_by_name(keys):
    with pytest.raises(Unsupported, match=next(iter(keys))):
        tune(**keys)

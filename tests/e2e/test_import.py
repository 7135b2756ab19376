"""kerf import, and the exports that other tuners read."""

import gzip
import json
import resource
from pathlib import Path

import jsonschema
import kernel_tuner
import numpy as np
import pytest
from caches import BEST, PARAMETERS, cache, time_of
from harness import CASES
from kernel_tuner.file_utils import store_output_file

TEXT = json.dumps(cache(), indent=1)
T4_FLAGS = ["--space", "stencil", "--device", "Test GPU", "--size", "640x480"]


def times(rows):
    return {json.dumps(row["config"], sort_keys=True): row["time_ms"] for row in rows}


def expected_times():
    configs = [{name: entry[name] for name in PARAMETERS} for entry in cache()["cache"].values()]
    return times(
        {"config": config, "time_ms": None if isinstance(time_of(config), str) else time_of(config)}
        for config in configs
    )


def import_bytes(kerf, data, *options, **keywords):
    path = kerf.folder / "résultats 1.json"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return kerf("import", path, *options, **keywords)


@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        gzip.compress(TEXT.encode()),
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        json.dumps(cache(), sort_keys=True),
        TEXT.replace('"benchmark_time": 20', '"power": NaN, "rate": -Infinity'),
        TEXT.replace('"time": "Runtime', '"__error__": "Runtime'),
        TEXT.replace('"RuntimeFailedConfig"', "1e20"),
    ],
    ids=["plain", "gzip", "windows", "cache first", "NaN", "new failures", "old failures"],
)
def test_a_cache_as_it_may_be_saved(kerf, data):
    import_bytes(kerf, data)
    rows = kerf.rows()
    assert times(rows) == expected_times()
    assert (rows[0]["space"], rows[0]["device"]) == ("stencil", "Test GPU")
    assert (rows[0]["config"], list(rows[0]["size"].values())) == (BEST, [640, 480])
    assert all(row["imported"] and not row["verified"] for row in rows)


@pytest.mark.parametrize("tail", ["", '\n"1,', '\n"1,1": ', '\n"1,1": {"threads": 1, "ti'])
def test_an_interrupted_cache(kerf, tail):
    assert "interrupted" in import_bytes(kerf, json.dumps(cache())[:-2] + "," + tail).stderr
    assert times(kerf.rows()) == expected_times()


def test_importing_again_adds_nothing(kerf):
    import_bytes(kerf, TEXT)
    before = kerf.rows()
    (result,) = json.loads(import_bytes(kerf, TEXT, "--json").stdout)["results"]
    assert kerf.rows() == before
    assert (result["config"], sum(result["trials"].values())) == (BEST, len(before))


def test_options_override_the_file(kerf):
    options = "--space blur --device Mine --backend OpenCL --size 1920×1080 --set RADIUS=2"
    import_bytes(kerf, TEXT, *options.split(), "--objective", "end-to-end")
    row = kerf.rows()[0]
    assert [row[key] for key in ("space", "device", "backend", "objective", "constants")] == [
        *("blur", "Mine", "opencl", "end-to-end"),
        {"RADIUS": 2},
    ]
    assert list(row["size"].values()) == [1920, 1080]


def test_a_nameless_device_is_named_after_the_file(kerf):
    assert "--device" in import_bytes(kerf, json.dumps(cache(device=""))).stderr
    assert kerf.rows()[0]["device"] == "unknown (résultats 1.json)"


def ragged_cache(time):
    parameters = json.loads((CASES / "ragged.json").read_text())["parameters"]
    return json.dumps({**cache("Other", parameters, time), "problem_size": [4096, 1]})


def test_a_known_space_names_the_size(kerf):
    data, space = ragged_cache(lambda config: 1), ("--space", CASES / "ragged.json")
    assert "give --size as n" in import_bytes(kerf, TEXT, *space, status=2).stderr
    assert "no such size" in import_bytes(kerf, data, *space, "--set", "m=1", status=2).stderr
    assert "none.json" in import_bytes(kerf, data, "--space", "none.json", status=2).stderr
    import_bytes(kerf, data, *space)
    assert {(row["space"], row["size"]["n"]) for row in kerf.rows()} == {("ragged", 4096)}


def kerf_rows(size, constants):
    row = {"space": "blur", "device": "GPU", "size": size, "constants": constants}
    return json.dumps({"rows": [{**row, "config": {"B": 1}, "status": "ok", "time_ms": 1}]})


@pytest.mark.parametrize("size", [{"height": 480, "width": 640}, {"x": 640, "y": 480, "z": 1}])
def test_a_known_space_spells_the_key(kerf, size):
    import_bytes(kerf, kerf_rows(size, {"BORDER": "ZERO"}), "--space", "gaussian")
    (row,) = kerf.rows("--size", "640x480")
    assert list(row["size"]) == ["width", "height"]
    own = kerf.json("query", "gaussian", "--device", "GPU")["constants"]
    assert list(row["constants"].items()) == list({**own, "BORDER": "ZERO"}.items())


def test_a_namesake_of_a_known_space_keeps_its_own_key(kerf):
    import_bytes(kerf, kerf_rows({"n": 8}, {"K": 1}).replace("blur", "gaussian"))
    assert [(row["size"], row["constants"]) for row in kerf.rows()] == [({"n": 8}, {"K": 1})]


def test_a_size_is_never_guessed(kerf):
    data, options = t4(t4_result(1)), ["--space", "gaussian", "--set", "RADIUS=2"]
    assert "--size" in import_bytes(kerf, data, *options, status=2).stderr
    options += ["--set", "width=64"]
    assert "height" in import_bytes(kerf, data, *options, status=2).stderr
    import_bytes(kerf, data, *options, "--set", "height=48")
    assert kerf.rows()[0]["size"] == {"width": 64, "height": 48}


@pytest.mark.parametrize("device", ["cuda:0", "opencl", "all"])
def test_a_device_is_given_by_its_name(kerf, device):
    assert "model's name" in import_bytes(kerf, TEXT, "--device", device, status=2).stderr


def test_what_a_file_does_not_say_is_null(kerf):
    import_bytes(kerf, kerf_rows({}, {}))
    (row,) = kerf.rows()
    assert [row[key] for key in ("compile_ms", "samples", "compute_units")] == [None] * 3


def test_imported_results_never_displace_a_measured_winner(kerf):
    space = CASES / "ragged.json"
    tuned = kerf.tune(space, "--trials", 2, "--device", "opencl")
    key = ["--space", "ragged", "--device", tuned["device"], "--backend", "opencl"]
    import_bytes(kerf, ragged_cache(lambda config: 1e-9), *key, "--size", tuned["size"]["n"])
    (winner,) = json.loads(kerf("export", "--format", "json").stdout)["rows"]
    assert (winner["config"], winner["imported"]) == (tuned["config"], False)
    exported = json.loads(kerf("export", "--format", "kernel-tuner").stdout)
    assert exported["kernel_name"] == "square"
    assert exported["tune_params_keys"] == list(json.loads(space.read_text())["parameters"])
    assert len(exported["cache"]) == 2


def t4(*results, unit="Microseconds"):
    return json.dumps({"results": results, "metadata": {"timeunit": unit}})


def t4_result(x, invalidity="correct", runtimes=(400, "600")):
    times = {"runtimes": runtimes, "compilation_time": 9000}
    return {"configuration": {"X": x}, "times": times, "invalidity": invalidity, "correctness": 1}


def test_t4_units_strings_and_repeats(kerf):
    data = t4(t4_result("8", runtimes=[900]), t4_result(8), t4_result("int", "correctness"))
    assert "--space" in import_bytes(kerf, data, status=2).stderr
    assert "repeats" in import_bytes(kerf, data, *T4_FLAGS).stderr
    assert [(r["config"], r["status"], r["time_ms"], r["compile_ms"]) for r in kerf.rows()] == [
        ({"X": 8}, "ok", 0.5, 9),
        ({"X": "int"}, "wrong", None, 9),
    ]


BAD = {
    "the file is empty": "",
    "not a JSON object": "[1, 2]",
    "save it as UTF-8": TEXT.encode("utf-16"),
    "gzip data is cut short": gzip.compress(TEXT.encode())[:-200],
    'no "cache", "results" or "rows"': '{"name": "blur"}',
    "line 1, column 1: JSON allows no comments": "// mine\n" + TEXT,
    "holds no results": '{"rows": []}',
    "line 2, column 3: JSON allows no comments": '{"rows": [\n  // none\n{}]}',
    "line 1, column 12: JSON allows no trailing comma": '{"rows": [],\n}',
    "ends too early": t4(t4_result(1))[:-1],
    "after the closing brace": TEXT + "{}",
    "nested deeper": '{"rows": [' + "[" * 999 + "]" * 999 + "]}",
    'lacks the parameter "tile"': TEXT.replace('"tile": 8,', ""),
    "neither a time above 0 nor a failure": TEXT.replace('"time": 2.0', '"time": -1'),
    "not valid JSON": json.dumps(cache()).replace('"threads": 512,', '"threads: 512,', 1),
    'size ["n",480] is not up to 8 whole numbers': TEXT.replace("640", '"n"'),
    "more constants than": kerf_rows({}, {f"K{i}": 1 for i in range(999)}),
    'did you mean "correct"': t4(t4_result(1, "corect")),
    "unknown unit of time": t4(t4_result(1), unit="days"),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_refused_with_its_cause(kerf, cause):
    assert cause in import_bytes(kerf, BAD[cause], status=2).stderr
    assert not kerf.db.exists()


def test_a_failed_write_stores_nothing(kerf):
    import_bytes(kerf, TEXT)
    before = kerf.rows()
    room = kerf.db.stat().st_size + 50_000
    large = cache("Second", {"x": range(100), "y": range(100)}, lambda config: 1)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    import_bytes(kerf, json.dumps(large, default=list), status=1, preexec_fn=fill_disk)
    assert kerf.rows() == before


@pytest.mark.parametrize(
    "cause, make",
    [
        ("unpacks to more than", lambda: gzip.compress(b" " * 10**7) * 300),
        ("more entries than", lambda: '{"rows": [' + "{}," * 1_000_000 + "{}]}"),
        ("entry is larger than", lambda: '{"rows": [{"a": [' + "1," * 10**7 + "1]}]}"),
        ("surrounds the results is larger", lambda: "{" + '"a": [],' * 10**6 + '"rows": []}'),
    ],
)
def test_limits(kerf, cause, make):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))

    assert cause in import_bytes(kerf, make(), status=2, preexec_fn=cap_memory).stderr


@pytest.mark.parametrize("name", ["json", "t4", "kernel-tuner"])
def test_an_export_imports_as_it_was(kerf, name):
    def essentials(*options):
        keys = ("space", "device", "backend", "size", "constants", "config", "status", "time_ms")
        return [[row[key] for key in keys] for row in kerf.rows(*options)]

    import_bytes(kerf, TEXT, "--backend", "opencl", "--set", "RADIUS=2")
    kerf("export", "--all", "--format", name, "-o", "out.json")
    kerf("import", "out.json", "--db", "second.db")
    assert essentials("--db", "second.db") == essentials()


def test_several_problems(kerf):
    import_bytes(kerf, TEXT)
    import_bytes(kerf, TEXT, "--device", "Second")
    assert "narrow them" in kerf("export", "--format", "t4", status=2).stderr
    kerf("export", "--format", "kernel-tuner", "--device", "Second")
    kerf("export", "--all", "-o", "both.json")
    assert len(kerf.json("import", "both.json", "--db", "second.db")["results"]) == 2
    assert "would mix" in kerf("import", "both.json", "--device", "One", status=2).stderr
    assert "2 problems" in kerf("replay", "both.json", status=2).stderr


def test_of_two_imports_of_one_problem_the_later_is_written(kerf):
    import_bytes(kerf, TEXT)
    import_bytes(kerf, t4(t4_result(7)), *T4_FLAGS)
    written = kerf("export", "--format", "t4")
    assert [entry["configuration"] for entry in json.loads(written.stdout)["results"]] == [{"X": 7}]
    assert "imported last" in written.stderr


@pytest.mark.parametrize("name", ["t4", "kernel-tuner"])
def test_a_setting_that_nothing_has_is_pointed_out(kerf, name):
    import_bytes(kerf, TEXT)
    assert "no result has" in kerf("export", "--format", name, "--set", "tiel=4").stderr


@pytest.mark.parametrize("options, count", [([], 1), (["--all"], len(cache()["cache"]))])
def test_t4_meets_the_published_schema(kerf, options, count):
    import_bytes(kerf, TEXT)
    document = json.loads(kerf("export", "--format", "t4", *options).stdout)
    schema = Path(kernel_tuner.__file__).parent / "schema/T4/1.0.0/results-schema.json"
    jsonschema.validate(document, json.loads(schema.read_text()))
    assert len(document["results"]) == count
    assert document["results"][0]["configuration"] == BEST


def kernel_tuner_times(results, names):
    return times(
        {
            "config": {name: result[name] for name in names},
            "time_ms": None if "__error__" in result else result["time"],
        }
        for result in results
    )


@pytest.mark.filterwarnings("ignore")
def test_kernel_tuner_reads_an_export(kerf):
    import_bytes(kerf, TEXT)
    path = kerf.folder / "cache.json"
    kerf("export", "--format", "kernel-tuner", "-o", path)
    parameters = json.loads(path.read_text())["tune_params"]
    assert parameters == PARAMETERS
    results, summary = kernel_tuner.tune_kernel(
        *("stencil", "__global__ void stencil() {}", (640, 480), [], parameters),
        cache=str(path),
        simulation_mode=True,
        quiet=True,
    )
    assert kernel_tuner_times(results, PARAMETERS) == expected_times()
    assert {name: summary["best_config"][name] for name in BEST} == BEST


@pytest.mark.filterwarnings("ignore")
def test_imports_what_kernel_tuner_wrote(kerf, monkeypatch):
    monkeypatch.chdir(kerf.folder)
    source = 'extern "C" float work(float *x) { return 1.0f + size + scale; }'
    parameters = {"size": [1, 2, 3], "scale": [0.5, 2]}
    results, _ = kernel_tuner.tune_kernel(
        *("work", source, 64, [np.zeros(4, np.float32)], parameters),
        lang="C",
        cache="cache.json",
        quiet=True,
    )
    store_output_file("t4.json", results, parameters)
    kerf("import", "cache.json")
    kerf("import", "t4.json", "--db", "t4.db", *T4_FLAGS)
    assert len(results) == 6
    expected = kernel_tuner_times(results, parameters)
    assert times(kerf.rows()) == times(kerf.rows("--db", "t4.db")) == expected


@pytest.mark.parametrize("time", ["NaN", "Infinity", "-Infinity", "null", "1e999", '"nan"', "0"])
def test_a_time_that_is_none_spoils_only_its_own_trial(kerf, time):
    rows = json.loads(kerf_rows({}, {}))["rows"]
    files = [
        json.dumps(cache(parameters={"B": [1, 2]}, time=lambda config: [1, 777][config["B"] - 1])),
        t4(t4_result(1), t4_result(2, runtimes=[777])),
        json.dumps({"rows": [*rows, {**rows[0], "config": {"B": 2}, "time_ms": 777}]}),
    ]
    for data in files:
        done = import_bytes(kerf, data.replace("777", time), *T4_FLAGS, "--json")
        (result,) = json.loads(done.stdout)["results"]
        assert (list(result["config"].values()), result["trials"]["launch_error"]) == ([1], 1)
        assert "counts as a failure" in done.stderr


@pytest.mark.parametrize("name", ["time", "times", "compile_time", "timestamp", "__error__"])
def test_a_parameter_with_the_name_of_a_measurement(kerf, name):
    import_bytes(kerf, kerf_rows({"n": 8}, {}).replace('"B"', f'"{name}"'))
    assert f'"{name}"' in kerf("export", "--format", "kernel-tuner", status=2).stderr
    for other in ["t4", "json"]:
        kerf("export", "--format", other, "-o", "out.json")
        (result,) = kerf.json("import", "out.json", "--db", f"{other}.db")["results"]
        assert (result["config"], result["time_ms"]) == ({name: 1}, 1)
    overwritten = json.dumps(cache(parameters={name: [1]}, time=lambda config: 2))
    assert f'"{name}"' in import_bytes(kerf, overwritten, status=2).stderr


@pytest.mark.parametrize(
    "objective, said", [(["time"], ""), (["GFLOP/s"], "GFLOP/s"), (["time", "J"], "time and J")]
)
def test_the_objective_may_be_a_list(kerf, objective, said):
    note = import_bytes(kerf, json.dumps(cache() | {"objective": objective})).stderr
    assert f"tuned for {said};" in note if said else note == ""


SPELT = {"scale": [0.5, 1.0, 2], "fast": [False, True], "pad": [0, 1]}


@pytest.mark.filterwarnings("ignore")
def test_kernel_tuner_finds_floats_and_truth_values_again(kerf):
    original = cache(parameters=SPELT, time=lambda config: 1.5 + sum(config.values()))
    import_bytes(kerf, json.dumps(original, indent=1))
    kerf("merge", kerf.db, "--db", "merged.db")
    path = kerf.folder / "cache.json"
    kerf("export", "--db", "merged.db", "--format", "kernel-tuner", "-o", path)
    parameters = dict(sorted(SPELT.items()))
    assert repr(json.loads(path.read_text())["tune_params"]) == repr(parameters)
    results, _ = kernel_tuner.tune_kernel(
        *("stencil", "__global__ void stencil() {}", (640, 480), [], parameters),
        cache=str(path),
        simulation_mode=True,
        quiet=True,
    )
    assert len(results) == 12
    assert all(result["time"] == 1.5 + sum(result[name] for name in SPELT) for result in results)


def test_a_space_file_spells_its_cache(kerf):
    space = json.loads((CASES / "ragged.json").read_text())
    space["source"] = str(CASES / "ragged.cl")
    space["parameters"] |= {"scale": [1.0], "fast": [True]}
    (kerf.folder / "s.json").write_text(json.dumps(space))
    kerf.tune("s.json", "--trials", 1, "--device", "opencl")
    exported = json.loads(kerf("export", "s.json", "--format", "kernel-tuner").stdout)
    assert {key.endswith(",1.0,True") for key in exported["cache"]} == {True}

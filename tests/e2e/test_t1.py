"""T1 problem files, in Kernel Tuner's dialect and KTT's."""

import json

import pytest
from harness import CASES

T1 = CASES / "t1"


def changed(kerf, name, *path_and_value):
    """A copy of a fixture with one member replaced."""
    problem = json.loads((T1 / name).read_text())
    kernel = problem["KernelSpecification"]
    kernel["KernelFile"] = str(T1 / kernel["KernelFile"])
    *path, key, new = path_and_value
    parent = kernel if (path or [key])[0] in kernel else problem["ConfigurationSpace"]
    for step in path:
        parent = parent[step]
    parent[key] = new
    (kerf.folder / name).write_text(json.dumps(problem))
    return name


def test_kernel_tuners_dialect_tunes_and_is_stored(kerf):
    result = kerf.tune(T1 / "kernel_tuner.json", "--trials", 9, "--budget", "5m")
    assert (result["trials"]["ok"], sum(result["trials"].values())) == (3, 3)
    answer = kerf.json("query", "smooth")
    threads = answer["config"]["block_size_x"] * answer["config"]["tile"]
    assert answer["match"] == "exact" and answer["launches"][0]["grid"][0] == -(-1000 // threads)


def test_a_default_counts_only_if_it_is_among_the_values(kerf):
    config = kerf.json("query", T1 / "kernel_tuner.json")["config"]
    assert (config["block_size_x"], config["tile"]) == (32, 1)


def test_the_problem_size_is_fixed(kerf):
    said = kerf("check", T1 / "kernel_tuner.json", "--size", 5, status=2).stderr
    assert "problem_size_x == 1000" in said


def test_ktts_dialect_tunes_against_its_reference(kerf):
    result = kerf.tune(T1 / "ktt.json", "--budget", "5m")
    assert (result["config"]["OFFSET"], result["trials"]["wrong"]) == ("0.05f", 1)


@pytest.mark.parametrize("counted_as, blocks", [("CUDA", 8), ("OpenCL", 1), (None, 1)])
def test_global_size_counts_blocks_or_threads(kerf, counted_as, blocks):
    problem = changed(kerf, "ktt.json", "GlobalSizeType", counted_as)
    assert kerf.json("query", problem)["launches"][0]["grid"] == [blocks, 1, 1]


def test_an_unroll_factor_takes_effect_on_cuda(kerf):
    name = changed(kerf, "kernel_tuner.json", "TuningParameters", 3, "Values", "[1, 0, 3]")
    path = kerf.folder / name
    path.write_text(path.read_text().replace("OpenCL", "CUDA"))
    checked = kerf.json("check", name)
    assert (checked["compiled_for"], checked["warnings"]) == (["cuda"], [])


@pytest.mark.parametrize(
    "change, message",
    [
        (["Language", "Vulkan"], 'Language: "Vulkan" is not supported'),
        (["KernelFile", "gone.cl"], "KernelFile: "),
        (["TuningParameters", 1, "Values", "[1, 2"], "TuningParameters: tile: Values: "),
        (["TuningParameters", 1, "Name", "block_size_x"], "block_size_x is listed twice"),
        (["Conditions", 0, "Expression", "tyle > 1"], "Conditions: [0]: "),
        (["GridDivX", ["tyle"]], "GridDivX: "),
        (["Arguments", []], "Arguments: it lists no Vector"),
        (["Arguments", 0, "Size", "2 +"], "Arguments: out: Size: "),
        (["Arguments", 0, "Type", "custom"], 'Arguments: out: Type: "custom" is not supported'),
        (["Arguments", 0, "FillType", "Script"], 'FillType: "Script" is not supported'),
        (["ReferenceArguments", 0, "TargetName", "x"], "ReferenceArguments: each TargetName"),
    ],
)
def test_errors_speak_in_the_files_own_terms(kerf, change, message):
    problem = changed(kerf, "kernel_tuner.json", *change)
    assert message in kerf("check", problem, "--count-only", status=2).stderr

"""kerf export --format header: compiled, run, and compared with kerf query."""

import json
import random
import re

import pytest
from harness import CASES
from headers import COMPILERS, run_program
from stored import START, compact, drafted

MATCHES = ["exact", "nearest-size", "other-device", "default"]

# name, architecture, compute units, is a CPU, most threads
DEVICES = [
    ("NVIDIA H100", "sm_90", 132, 0, 1024),
    ("NVIDIA H100 PCIe", "sm_90", 114, 0, 1024),
    ("NVIDIA GeForce RTX 4090", "sm_89", 128, 0, 1024),
    ("NVIDIA GeForce RTX 3060", "sm_86", 28, 0, 512),
    ("Mali-G78", "ARM", 14, 0, 64),
    ("NVIDIA Grace", "ARM", 72, 1, 4096),
    ("pthread-skylake", "Intel", 8, 1, 4096),
]
UNKNOWN = ["NVIDIA GeForce RTX 3090", "NVIDIA Grace 2", "mali-G710", "Radeon", "pthread-zen"]
UNKNOWN += ["NVIDIA H10", "Mali-G7"]  # other models, though stored names start so
PARTS = ["nvidia h100", "pcie", "rtx 4090", "G78"]


def write_space(kerf, **changes):
    space = json.loads((CASES / "strided.json").read_text())
    del space["presets"]
    (kerf.folder / "strided.cl").write_text((CASES / "strided.cl").read_text())
    space |= {
        "name": "blur",
        "size": {"n": 640, "height": 480},
        "constants": {"RADIUS": 2, "BORDER": "CLAMP"},
        "parameters": {"BLOCK": [128, 32, 64, 256, 512], "ROWS": [4, 1, 2, 8]},
        "constraints": ["BLOCK <= device.max_threads", "ROWS * RADIUS <= 16"],
        **changes,
    }
    space["launches"][0]["grid"] = [1]
    (kerf.folder / "blur.json").write_text(json.dumps(space))


def export(kerf, *options):
    kerf("export", "blur.json", "-o", "tuned.h", *options)
    return (kerf.folder / "tuned.h").read_text()


def fingerprint(kerf):
    kerf.db.touch()
    return re.search(r"fingerprint (\w+)", export(kerf))[1]


def add_problem(draft, version, device, size, constants, objective="kernel"):
    name, arch, units, is_cpu, threads = device
    model = {"name": name, "backend": "opencl", "arch": arch, "compute_units": units}
    limits = {f"max_{kind}_{axis}": 65535 for kind in ("block", "grid") for axis in "xyz"}
    space = {"name": "blur", "backend": "opencl", "fingerprint": version}
    return draft.insert(
        "problems",
        space_id=draft.owner("spaces", space, stored_at=START, bundle="{}"),
        device_id=draft.owner("devices", model, is_cpu=is_cpu, max_threads=threads, **limits),
        objective=objective,
        size=compact(size),
        constants=compact(constants),
        origin="",
    )


def evidence_at_random(rng, sizes):
    reach = rng.choice(["any-size", "any-size", "untested"])
    passed = [{"n": n, "height": height} for n, height in rng.sample(sizes, 2)]
    span = {axis: [1, rng.choice([700, 2000, 4000])] for axis in ("n", "height")}
    return {
        "reach": reach,
        "passed_sizes": rng.choice([None, compact(passed)]),
        "verified_range": compact(span) if reach == "any-size" and rng.random() < 0.8 else None,
    }


def store_at_random(kerf, rng, sizes, constants):
    """Returns each device, size, constants and configuration that failed."""
    version, failures = fingerprint(kerf), set()
    blocks = [32, 64, 128, 256, 512, 1024]  # the last is no longer in the space
    configs = [{"BLOCK": block, "ROWS": rows} for block in blocks for rows in (1, 2, 4, 8)]
    with drafted(kerf) as draft:
        for device in DEVICES:
            for radius, border in rng.sample(constants, rng.randint(1, 3)):
                for n, height in rng.sample(sizes, rng.randint(1, 4)):
                    key = {"n": n, "height": height}, {"RADIUS": radius, "BORDER": border}
                    problem = add_problem(draft, version, device, *key)
                    *right, wrong = rng.sample(configs, 5)
                    for config in right:
                        evidence = evidence_at_random(rng, sizes)
                        draft.trial(problem, config, rng.uniform(1, 2), **evidence)
                    draft.trial(problem, wrong)
                    failures.add((device[0], n, height, radius, border, *wrong.values()))
    return failures


@pytest.mark.parametrize("seed", range(3))
def test_it_chooses_as_query_does(kerf, seed):
    rng = random.Random(seed)
    sizes = [(640, 480), (480, 640), (1280, 960), (2560, 1920), (320, 240), (1920, 1080)]
    constants = [(2, "CLAMP"), (2, "ZERO"), (8, "CLAMP"), (1.5, "CLAMP")]
    write_space(kerf)
    failures = store_at_random(kerf, rng, sizes, constants)
    export(kerf)
    names = [device[0] for device in DEVICES] + UNKNOWN + PARTS
    calls, expected = ["const kerf_blur_config *c; int match;"], []
    for _ in range(100):
        name, (radius, border) = rng.choice(names), rng.choice([*constants, (3, "CLAMP")])
        n, height = rng.choice([*sizes, (1, 1), *[rng.sample(range(1, 5000), 2) for _ in range(4)]])
        asked = f'"{name}", {n}, {height}, {radius}, "{border}"'
        calls.append(
            f"c = kerf_blur_find({asked}, &match);"
            f'printf("%d %d %d %d\\n", match, c->block, c->rows, kerf_blur_evidence({asked}));'
        )
        settings = ["--set", f"RADIUS={radius}", "--set", f"BORDER={border}"]
        got = kerf.json("query", "blur.json", "--device", name, f"--size={n}x{height}", *settings)
        block, rows = got["config"]["BLOCK"], got["config"]["ROWS"]
        evidence = got["verified_here"] - got["failed"]
        expected.append(f"{MATCHES.index(got['match'])} {block} {rows} {evidence}")
        for device in [name, got["device"]]:
            assert got["failed"] or (device, n, height, radius, border, block, rows) not in failures
    assert run_program(kerf, "\n".join(calls)).splitlines() == expected
    assert {line[0] for line in expected} == set("0123")
    assert {line[-2:] for line in expected} >= {" 0", " 1"}


def test_a_default_that_failed_is_marked(kerf):
    write_space(kerf, constants={}, constraints=[])
    version, size = fingerprint(kerf), {"n": 640, "height": 480}
    with drafted(kerf) as draft:
        problem = add_problem(draft, version, DEVICES[0], size, {})
        draft.trial(problem, {"BLOCK": 128, "ROWS": 4}, status="crashed", message="a fault")
        draft.trial(problem, {"BLOCK": 64, "ROWS": 4}, 1)
    assert "the default crashed" in kerf("export", "blur.json", "-o", "tuned.h").stderr
    asked = ['"NVIDIA H100", 640, 480', '"NVIDIA H100", 641, 480', '"Radeon", 641, 480']
    body = "".join(
        f'printf("%d %d ", kerf_blur_lookup({a})->block, kerf_blur_evidence({a}));' for a in asked
    )
    assert run_program(kerf, body, COMPILERS) == "64 1 128 -1 128 -1 "
    answer = kerf.json("query", "blur.json", "--device", "H100", "--size", "641x480")
    assert (answer["match"], answer["failed"], answer["verified_here"]) == ("default", True, False)
    assert answer["failure"] == "it crashed on NVIDIA H100 at 640x480 (a fault)"


def test_a_winner_constrained_by_the_size_serves_that_size_only(kerf):
    write_space(kerf, constants={}, constraints=["ROWS == 4 or height % ROWS == 0"])
    version, size = fingerprint(kerf), {"n": 640, "height": 480}
    with drafted(kerf) as draft:
        problem = add_problem(draft, version, DEVICES[0], size, {})
        draft.trial(problem, {"BLOCK": 64, "ROWS": 8}, 1, reach="any-size")
        draft.trial(problem, {"BLOCK": 32, "ROWS": 4}, 2, reach="any-size")
        for other in [("old", DEVICES[1], size, {}), (version, DEVICES[1], size, {}, "end-to-end")]:
            draft.trial(add_problem(draft, *other), {"BLOCK": 256, "ROWS": 4}, 1, reach="any-size")
    export(kerf)
    asked = [
        '"NVIDIA H100", 640, 480',
        '"NVIDIA H100", 640, 481',
        '"PCIe", 640, 480',
        "NULL, 0, -1",
    ]
    body = "".join(f'printf("%d ", kerf_blur_lookup({a})->block);' for a in asked)
    assert run_program(kerf, body) == "64 32 64 32 "
    export(kerf, "--objective", "end-to-end")
    assert run_program(kerf, body) == "256 " * 4


def test_names_and_text_stay_what_they_are(kerf):
    awkward = 'a"b\\n ??/ */ %s @ é7'
    parameters = {"CLASS": [1], "Tile": [2], "TILE": [3], "LINUX": [0.25], "ERRNO": [2**40]}
    constants = {"MATCH": awkward, "INT": 1e300}
    parameters["TEXT"] = ["plain", awkward]
    write_space(kerf, constants=constants, parameters=parameters, constraints=[])
    version = fingerprint(kerf)
    with drafted(kerf) as draft:
        device = (awkward, *DEVICES[0][1:])
        problem = add_problem(draft, version, device, {"n": 640, "height": 480}, constants)
        draft.trial(problem, {name: values[-1] for name, values in parameters.items()}, 1)
    export(kerf)
    spelt = "".join(f"\\{byte:03o}" for byte in awkward.encode())
    body = f"""int match;
        const kerf_blur_config *c = kerf_blur_find("{spelt}", 640, 480, "{spelt}", 1e300, &match);
        printf("%d %d %d %d %g %lld %s", match, c->class_, c->tile, c->tile_2, c->linux_, c->errno_,
               c->text);"""
    assert run_program(kerf, body, COMPILERS) == f"0 1 2 3 0.25 {2**40} {awkward}"


def test_with_no_results_it_holds_the_default(kerf):
    write_space(kerf, name="3x3 blur */")
    kerf.db.touch()
    export(kerf)
    body = 'printf("%d", kerf_3x3_blur____lookup("any", 1, 1, 2, NULL)->block);'
    assert run_program(kerf, body, COMPILERS) == "128"


@pytest.mark.parametrize(("words", "cause"), [([], "one space"), (["gaussian", "--all"], "--all")])
def test_what_a_header_cannot_hold_is_refused(kerf, words, cause):
    kerf.db.touch()
    assert cause in kerf("export", *words, "--format", "header", status=2).stderr

"""kerf export --format patch, with git to apply it."""

import json
import subprocess

import pytest

KERNEL = """__kernel void copy(__global const float *x, __global float *y) {
    y[get_global_id(0)] = x[get_global_id(0)] + 0 * (TILE + ROWS + DEPTH + MODE + LOOSE);
}
"""
# Each value to be replaced stands between « and ».
FILES = {
    "src/copy.cl": '\ufeff#define TILE «16»  // «»rows\n#include "my sizes.h"\n'
    + "// padding\n" * 9
    + "enum { OTHER = 1, ROWS = «2 +\n  2», DEPTH = «(3)» };\n"
    + "#if TILE > 64\n#undef TILE\n#define TILE 64\n#endif\n"
    + KERNEL,
    "src/my sizes.h": "/* #define MODE 9 */\n#ifndef MODE\n#define MODE «0»\n#endif\n"
    + "__constant int RADIUS = «1»;",
}
WINNER = {"src/copy.cl": ["8", "", "5", "7"], "src/my sizes.h": ["1", "3"]}


def contents(name, ending, values=None):
    first, *parts = FILES[name].split("«")
    for index, part in enumerate(parts):
        old, rest = part.split("»")
        first += (values[index] if values else old) + rest
    return first.replace("\n", ending).encode()


def write_project(folder, ending="\n", **changes):
    (folder / "src").mkdir(parents=True)
    for name in FILES:
        (folder / name).write_bytes(contents(name, ending))
    buffer = {"type": "f32", "shape": ["n"]}
    parameters = {"TILE": [8], "ROWS": [5], "DEPTH": [7], "MODE": [1], "LOOSE": [3], "B": [4]}
    space = {
        "name": "copy",
        "source": "src/copy.cl",
        "size": {"n": 16},
        "constants": {"RADIUS": 2},
        "parameters": parameters,
        "buffers": {"x": buffer | {"role": "in"}, "y": buffer | {"role": "out"}},
        "launches": [{"kernel": "copy", "block": ["B"], "grid": ["n // B"], "args": ["x", "y"]}],
        "requires": ["n % 4 == 0"],
    }
    (folder / "copy.json").write_text(json.dumps(space | changes))


def git(folder, *args):
    subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True)


def assert_patched(folder, ending):
    for name, values in WINNER.items():
        assert (folder / name).read_bytes() == contents(name, ending, values)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_git_applies_the_winner_and_nothing_else(kerf, ending):
    write_project(kerf.folder, ending)
    kerf.tune("copy.json", "--device", "opencl", "--size", 64, "--set", "RADIUS=3")
    said = kerf("export", "copy.json", "-o", "winner.patch").stderr
    assert '"#define LOOSE 3"' in said and "B is not in the source; use 4" in said
    assert kerf("export", "copy", "--format", "patch").stdout.count("diff --git") == 2
    git(kerf.folder, "apply", "winner.patch")
    assert_patched(kerf.folder, ending)


def test_paths_start_at_the_top_of_the_repository(kerf):
    top = kerf.folder / "repository"
    write_project(top / "kernels")
    git(top, "init")
    kerf.tune("repository/kernels/copy.json", "--device", "opencl", "--set", "RADIUS=3")
    assert "space file" in kerf("export", "copy", "--format", "patch", status=2).stderr
    said = kerf("export", "repository/kernels/copy.json", "-o", "repository/a.diff").stderr
    assert f"apply the patch in {top}/" in said
    git(top, "apply", "a.diff")
    assert_patched(top / "kernels", "\n")


def test_the_winner_is_the_one_that_query_gives(kerf):
    parameters = {"TILE": [8, 32], "ROWS": [5], "DEPTH": [7], "MODE": [1], "LOOSE": [3], "B": [4]}
    write_project(kerf.folder, parameters=parameters)

    def export(*args, **options):
        return kerf("export", "copy.json", "--format", "patch", *args, **options)

    kerf.db.touch()
    assert "no winner" in export(status=2).stderr
    for size, tile in [(64, 8), (4096, 32)]:
        kerf.tune("copy.json", "--device", "opencl", "--size", size, "--set", f"TILE={tile}")
    for size in [(), ("--size", 4096), ("--size", 2048)]:
        tile = kerf.json("query", "copy.json", "--device", "opencl", *size)["config"]["TILE"]
        done = export(*size)
        assert f"#define TILE {tile} " in done.stdout
        assert ("--size picks another" in done.stderr) == (not size)
        assert "no such results" not in done.stderr
    assert "one current winner" in export("--all", status=2).stderr
    assert "no winner" in export("--set", "RADIUS=9", status=2).stderr
    assert "built in" in kerf("export", "gaussian", "--format", "patch", status=2).stderr
    with (kerf.folder / "src/copy.cl").open("a") as source:
        source.write("#define EDITED\n")
    assert "since its source last changed" in export(status=2).stderr

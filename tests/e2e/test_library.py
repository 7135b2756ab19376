"""libkerf and the examples, built against an installed copy that has since been moved."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from applications import (
    CENTRE,
    EXAMPLES,
    PROGRAMS,
    STRICT,
    build_with_tsan,
    make,
    run,
    with_libraries,
)
from harness import ROOT, Kerf
from shards import STRIDED

NOBODY = 65534


@pytest.fixture(scope="module")
def query(installed):
    return installed.build(EXAMPLES / "query.c", "-std=c99", "-pedantic")


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, shared_cache):
    """A kerf whose database has gaussian at 64x48, with that result as `winner`."""
    kerf = Kerf(tmp_path_factory.mktemp("tuned"), shared_cache)
    kerf.winner = kerf.tune("gaussian", "--size", "64x48", "--trials", 1, "--budget", "5m")
    kerf.asked = [kerf.winner["device"], "64", "48"]
    return kerf


def assert_is_winner(output, tuned):
    assert output.startswith("exact: ")
    for name, value in tuned.winner["config"].items():
        assert f"#define {name} {value}\n" in output


def test_a_lookup_from_c_and_from_cxx(installed, query, tuned, tmp_path):
    assert_is_winner(installed.run(tuned, query, tuned.db, *tuned.asked), tuned)
    source = tmp_path / "query_cxx.cpp"
    source.write_text((EXAMPLES / "query.c").read_text().replace("<kerf.h>", "<tuner/kerf.h>"))
    program = installed.build(source, compiler=("g++", "-std=c++11", "-pedantic", *STRICT))
    assert_is_winner(installed.run(tuned, program, tuned.db, *tuned.asked), tuned)


def test_static_linking_through_pkg_config(installed, tuned, tmp_path):
    flags = [flag.replace("-lkerf", "-l:libkerf.a") for flag in installed.flags("--static")]
    run("gcc", EXAMPLES / "query.c", *flags, "-o", tmp_path / "query")
    assert_is_winner(run(tmp_path / "query", tuned.db, *tuned.asked), tuned)


def test_cmake_finds_both_libraries(installed, tuned, tmp_path):
    run("cmake", "-S", EXAMPLES, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={installed.prefix}")
    make(folder=tmp_path)
    for name in ("query", "query_static"):
        assert_is_winner(run(tmp_path / name, tuned.db, *tuned.asked), tuned)


def test_the_header_example(tuned, tmp_path):
    tuned("export", "gaussian", "-o", tmp_path / "gaussian_tuned.h")
    run("gcc", *STRICT, f"-I{tmp_path}", EXAMPLES / "header.c", "-o", tmp_path / "header")
    expected = "{ALGORITHM} with blocks of {BLOCK_X}x{BLOCK_Y}\n".format(**tuned.winner["config"])
    assert run(tmp_path / "header", *tuned.asked) == expected


def test_the_opencl_example(installed, kerf):
    program = installed.build(EXAMPLES / "plan_opencl.c", "-lOpenCL")
    assert installed.run(kerf, program).splitlines()[1] == CENTRE
    assert not kerf.db.exists()


def test_a_plan_refuses_device_buffers_that_it_would_spoil(installed, kerf):
    program = installed.build(PROGRAMS / "bad_buffers.c", f"-I{ROOT}", "-lOpenCL")
    assert installed.run(kerf, program).splitlines() == [
        "the output dst shares memory with src",
        "the buffer dst has 1020 bytes, but needs 1024",
    ]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_cuda_example_links(installed):
    program = installed.build(EXAMPLES / "plan_cuda.cu", compiler=["nvcc"])
    assert "kerf_plan_run" in run("nm", "-u", program)


@pytest.mark.parametrize("name", ["kerf", "kerf-tune"])
def test_only_the_headers_functions_are_exported(installed, name):
    header = (installed.prefix / "include" / f"{name.replace('-', '_')}.h").read_text()
    declared = set(re.findall(r"^KERF_API .*?(kerf_\w+)\(", header, re.M))
    for table, library in [("--dynamic", f"lib{name}.so"), ("--extern-only", f"lib{name}.a")]:
        symbols = run("nm", table, "--defined-only", installed.lib / library)
        assert set(re.findall(r"^\w+ \w (\S+)", symbols, re.M)) == declared


def test_it_needs_no_gpu_library_and_cannot_exit_or_fork(installed, query, tuned):
    assert "[libkerf.so.0]" in run("readelf", "-d", query)
    log = tuned.folder / "loader"
    installed.run(tuned, query, tuned.db, *tuned.asked, LD_DEBUG="files", LD_DEBUG_OUTPUT=str(log))
    (loaded,) = (path.read_text() for path in tuned.folder.glob("loader.*"))
    assert "libsqlite3" in loaded and not re.search(r"file=lib(cuda|nv|OpenCL|gomp)", loaded)
    used = set(re.findall(r" U (\w+)", run("nm", "-Du", installed.lib / "libkerf.so")))
    assert not used & {"exit", "_exit", "abort", "fork", "posix_spawn", "setlocale", "stderr"}


@pytest.mark.parametrize("damage", ["missing", "garbage", "cut short", "overwritten"])
def test_a_bad_database_gives_the_default_and_stays_as_it_is(installed, query, tuned, kerf, damage):
    whole = tuned.db.read_bytes()
    content = {
        "garbage": b"not a database" * 500,
        "cut short": whole[: len(whole) // 2],
        "overwritten": whole[:8192].ljust(len(whole), b"\xff"),
    }.get(damage)
    if content:
        kerf.db.write_bytes(content)
    first_line = installed.run(kerf, query, kerf.db, *tuned.asked).splitlines()[0]
    assert first_line.startswith("default: ") and str(kerf.db) in first_line
    assert [path.read_bytes() for path in kerf.folder.iterdir()] == ([content] if content else [])


def test_a_read_only_folder_serves_a_user_with_no_home(installed, query, tuned):
    folder = installed.prefix / "read-only"
    folder.mkdir()
    shipped = Path(shutil.copy(tuned.db, folder))
    shipped.chmod(0o444)
    folder.chmod(0o555)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    env = with_libraries({}, installed.lib)
    assert_is_winner(run(query, shipped, *tuned.asked, env=env, cwd=folder, **user), tuned)


def test_it_is_silent_and_leaves_signals_and_a_decimal_comma_alone(installed, kerf):
    space = json.loads(STRIDED.read_text())
    space |= {"source": str(STRIDED.with_suffix(".cl")), "constraints": [], "presets": {}}
    space |= {"constants": {"GAIN": 1.5}, "parameters": {"TENS": [0], "ONES": [1], "HALF": [0.5]}}
    (kerf.folder / "gain.json").write_text(json.dumps(space))
    kerf("tune", "gain.json", "--set", "GAIN=2.5")
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", kerf.folder / "comma")
    program = installed.build(PROGRAMS / "manners.c", "-D_GNU_SOURCE", f"-I{ROOT}")
    locale = {"LOCPATH": str(kerf.folder), "LC_ALL": "comma"}
    lines = installed.run(kerf, program, kerf.folder / "gain.json", **locale).splitlines()
    defines = [f"#define {setting}" for setting in ("GAIN 2.5", "TENS 0", "ONES 1", "HALF 0.5")]
    assert lines == [*defines, CENTRE.replace(".", ",")]


@pytest.mark.parametrize(("space", "size"), [("strided", 999), (STRIDED, 4096), ("gaussian", 64)])
def test_each_allocation_may_fail(installed, kerf, space, size):
    device = kerf.tune(STRIDED, "--trials", 3)["device"]
    program = installed.build(PROGRAMS / "starved.c", f"-I{ROOT}")
    allocations = int(installed.run(kerf, program, space, device, str(size)).splitlines()[0])
    assert allocations > 100


def test_eight_threads_look_up_while_another_process_tunes(kerf):
    threads = build_with_tsan(PROGRAMS / "threads.c", kerf.folder)
    device = kerf.tune(STRIDED, "--trials", 1, "--db", "other.db")["device"]
    command = [*threads, STRIDED, device]
    pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
    with subprocess.Popen(command, env=kerf.env, text=True, **pipes) as readers:
        assert readers.stdout.readline() == "looking\n"
        kerf("tune", STRIDED, "--size", 1000, "--size", 4096, "--trials", 24, "--budget", "5m")
        assert readers.communicate(timeout=120) == ("", "")
    assert readers.returncode == 0

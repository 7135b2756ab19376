"""An sdist, and the wheel that is built from it, installed away from the checkout."""

import os
import re
import subprocess
import sys

from applications import RUNTIMES
from harness import ROOT


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_from_the_sdist_tunes_with_its_own_libraries(tmp_path):
    tools = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    env = {key: value for key, value in os.environ.items() if not re.match("MAKE|KERF_B", key)}
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    run(*build, env=env | {"PATH": tools, "CFLAGS": "-O0"})
    (wheel,), site = tmp_path.glob("*.whl"), tmp_path / "a site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel)
    assert (site / "kerf/py.typed").exists() and (site / "kerf/_native.pyi").exists()

    env["PYTHONPATH"] = str(site)
    run(site / "bin/kerf", "tune", "gaussian", "--size", "40x30", "--trials", "1", env=env)
    script = "import kerf, numpy; print(kerf.gaussian(numpy.ones((30, 40), 'u1'), 2.5).sum())"
    assert run(sys.executable, "-c", script, env=env) == "1200\n"
    for program in ("kerf/_native.abi3.so", "kerf/_prefix/lib/kerf/kerf-worker"):
        found = dict(re.findall(r"(lib[\w-]+)\S* => (.*) \(", run("ldd", site / program)))
        from_system = {name for name, path in found.items() if not path.startswith(str(site))}
        assert from_system <= RUNTIMES

"""Programs to capture, built in a test's own folder."""

import json
import shutil
import subprocess

from harness import ROOT

PROGRAMS = ROOT / "tests" / "programs"


def copy_sources(folder):
    shutil.copytree(PROGRAMS, folder / "src")
    shutil.copytree(ROOT / "docs/examples/advect", folder / "src", dirs_exist_ok=True)


def build_opencl(folder, name):
    command = ["cc", f"src/{name}.c", "-o", name, "-lOpenCL", "-pthread"]
    subprocess.run(command, cwd=folder, check=True)


def read_space(kerf, name):
    return json.loads((kerf.folder / "taken" / f"{name}.json").read_text())


def left_in(folder):
    return sorted(path.name for path in folder.iterdir())

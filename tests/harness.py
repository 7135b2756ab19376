"""Runs the kerf binary as a user would."""

import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KERF_BUILD", ROOT / "build"))
CASES = ROOT / "tests" / "cases"


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)


class Kerf:
    """`kerf("query", "gaussian")` runs in `folder` and asserts the exit status (None: any)."""

    def __init__(self, folder, cache, binary=BUILD / "kerf"):
        self.folder = Path(folder)
        self.db = self.folder / "kerf.db"
        self.binary = binary
        self.env = {
            **os.environ,
            "KERF_DB": str(self.db),
            "KERF_CACHE": str(Path(cache) / "kerf"),
            "POCL_CACHE_DIR": str(Path(cache) / "pocl"),
        }

    def start(self, *args, env=None, **options):
        return subprocess.Popen(
            [self.binary, *map(str, args)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
        )

    def __call__(self, *args, status=0, env=None, timeout=600, **options):
        with self.start(*args, env=env, **options) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert status in (None, process.returncode), f"exit {process.returncode}:\n{out}\n{err}"
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def tune(self, *args, **options):
        """The result of tuning one problem."""
        (result,) = self.json("tune", *args, **options)["results"]
        return result

    def rows(self, *args):
        """Every stored trial."""
        return json.loads(self("export", *args, "--all", "--format", "json").stdout)["rows"]

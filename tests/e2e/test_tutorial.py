"""The commands of docs/tutorial.md, as written."""

import re
import subprocess

from harness import BUILD, ROOT


def test_the_tutorial_runs(kerf):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S))
    for name, target in {"build": BUILD, "docs": ROOT / "docs", "tuner": ROOT / "tuner"}.items():
        (kerf.folder / name).symlink_to(target)
    run = subprocess.run(
        ["bash", "-ec", script],
        cwd=kerf.folder,
        env=kerf.env | {"TMPDIR": str(kerf.folder), "PWD": str(kerf.folder)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stderr
    assert "512x512" in run.stdout.splitlines()[-2]
    assert run.stdout.endswith("the neighbour is at 25\n")

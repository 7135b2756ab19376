"""What /proc says of a run's processes."""

import os
from contextlib import suppress
from pathlib import Path


def read_if_there(path):
    with suppress(FileNotFoundError, ProcessLookupError):
        return path.read_text()
    return ""


def workers_of(run):
    tasks = Path(f"/proc/{run.pid}/task").iterdir()
    return [int(pid) for task in tasks for pid in read_if_there(task / "children").split()]


def cpu_seconds(pid):
    after_name = read_if_there(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
    return sum(map(int, after_name[11:13])) / os.sysconf("SC_CLK_TCK")

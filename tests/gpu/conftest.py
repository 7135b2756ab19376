"""Under pytest-xdist each worker gets cores of its own, which kerf's compile pool follows. Every
compile process holds an OpenCL context, and the driver makes those one at a time."""

import os

if worker := os.environ.get("PYTEST_XDIST_WORKER"):
    cores, count = sorted(os.sched_getaffinity(0)), int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
    os.sched_setaffinity(0, cores[int(worker.removeprefix("gw")) :: count] or cores)

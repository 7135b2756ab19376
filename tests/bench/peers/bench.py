"""What every workload's comparison needs: tuning, plans, the peers' libraries and the timers."""

import ctypes as c
import statistics
import subprocess
import sys
import time

import torch
from libkerf import Plan

WARM_UPS = 5
SAMPLES = 51


def to_c(value):
    if isinstance(value, torch.Tensor):
        return c.c_void_p(value.data_ptr())
    return c.c_float(value) if isinstance(value, float) else value


class Bench:
    def __init__(self, options, folder):
        self.options = options
        self.folder = folder
        self.db = (options.db or folder / "kerf.db").resolve()
        self.libraries = {}
        self.device = torch.cuda.get_device_name()
        self.peer("timer", "timer_set_up")

    def tune(self, space, seconds, *args):
        if seconds > 0:
            command = [self.options.build / "kerf", "tune", space, "--device", "cuda:0"]
            command += ["--db", self.db, "--budget", f"{seconds:g}s", *args]
            if status := subprocess.run(command, stdout=sys.stderr).returncode:
                raise RuntimeError(f"kerf tune exited with {status}; its message is above")

    def plan(self, space, settings, end_to_end=False):
        return Plan(self.options.build / "libkerf.so", self.db, space, settings, end_to_end)

    def peer(self, library, function, *args):
        """Calls into one of the .cu files beside this one."""
        if library not in self.libraries:
            self.libraries[library] = c.CDLL(str(self.options.build / "peers" / f"{library}.so"))
        if status := getattr(self.libraries[library], function)(*map(to_c, args)):
            raise RuntimeError(f"{library}.cu: {function} returned {status}")

    def device_ms(self, work, *args):
        """The median time of what `work` queues on the default stream."""

        def sample():
            elapsed = c.c_float()
            self.peer("timer", "timer_start")
            work(*args)
            self.peer("timer", "timer_stop", c.byref(elapsed))
            return elapsed.value

        return median_after_warm_up(sample, work, *args)

    def copy_ms(self, tensor):
        return self.device_ms(torch.empty_like(tensor).copy_, tensor)

    def host_ms(self, work, *args):
        """The median time of `work`, which returns when it is done, by the host's clock."""

        def sample():
            start = time.perf_counter()
            work(*args)
            return (time.perf_counter() - start) * 1e3

        return median_after_warm_up(sample, work, *args)


def median_after_warm_up(sample, work, *args):
    for _ in range(WARM_UPS):
        work(*args)
    torch.cuda.synchronize()
    return statistics.median(sample() for _ in range(SAMPLES))

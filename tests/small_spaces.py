"""Writes a small space around a kernel, and runs plans of it through libkerf."""

import ctypes
import itertools
import json

import numpy as np
from harness import BUILD

N = 1024
COUNT = {"i32": "n"}


def buffer(role, kind="f32", shape=("n",), **keys):
    return {"type": kind, "shape": list(shape), "role": role, **keys}


def write_space(kerf, file, code, args=("y", "x", COUNT), launch=(), **keys):
    """s.json, for a kernel `k` of n threads. x counts from 0."""
    (kerf.folder / file).write_text(code)
    step = {"kernel": "k", "block": [64], "grid": ["ceil_div(n, 64)"], "args": list(args)}
    space = {
        "name": "s",
        "source": file,
        "size": {"n": N},
        "buffers": {"y": buffer("out"), "x": buffer("in", fill="i")},
        "launches": [{**step, **dict(launch)}],
        **keys,
    }
    (kerf.folder / "s.json").write_text(json.dumps(space))
    return "s.json"


def statuses(kerf, name):
    """What the trials came to, by the value of one parameter."""
    found = {}
    for row in kerf.rows():
        found.setdefault(row["config"][name], set()).add(row["status"])
    return found


class Setting(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("number", ctypes.c_double), ("text", ctypes.c_char_p)]


class Request(ctypes.Structure):
    _fields_ = [
        ("space", ctypes.c_char_p),
        ("size", ctypes.c_int64 * 8),
        ("settings", ctypes.POINTER(Setting)),
        ("setting_count", ctypes.c_size_t),
        ("device", ctypes.c_char_p),
        ("handles", ctypes.c_void_p * 3),
        ("objective", ctypes.c_int),
        ("flags", ctypes.c_uint),
        ("reserved", ctypes.c_void_p * 8),
    ]


class PlanError(Exception):
    pass


class Plan:
    """A kerf_plan, from the database and the compile cache that the environment names."""

    def __init__(self, space, *size, device="opencl", objective=0, flags=0, **settings):
        self.library = ctypes.CDLL(str(BUILD / "libkerf.so"))
        self.handle = ctypes.c_void_p()
        listed = [Setting(name.encode(), 0, str(v).encode()) for name, v in settings.items()]
        array = (Setting * len(listed))(*listed)
        request = Request(str(space).encode(), size or (N,), array, len(listed), device.encode())
        request.objective, request.flags = objective, flags
        self.call("kerf_plan_create", None, ctypes.byref(request), ctypes.byref(self.handle))

    def __del__(self):
        self.library.kerf_plan_destroy(self.handle)

    def call(self, name, *args):
        err = ctypes.create_string_buffer(1024)
        if getattr(self.library, name)(*args, err):
            raise PlanError(ctypes.string_at(ctypes.addressof(err) + 4).decode())

    def answer(self):
        self.library.kerf_plan_answer.restype = ctypes.c_void_p
        answer = ctypes.c_void_p(self.library.kerf_plan_answer(self.handle))
        text = ctypes.create_string_buffer(1 << 16)
        self.library.kerf_answer_json(answer, text, ctypes.c_size_t(len(text)))
        return json.loads(text.value)

    def buffers(self):
        """Each one's name, type and bytes."""
        library = self.library
        library.kerf_plan_buffer_name.restype = ctypes.c_char_p
        library.kerf_plan_buffer_type.restype = ctypes.c_char_p
        library.kerf_plan_buffer_bytes.restype = ctypes.c_size_t
        for index in map(ctypes.c_size_t, itertools.count()):
            name = library.kerf_plan_buffer_name(self.handle, index)
            if not name:
                return
            kind = library.kerf_plan_buffer_type(self.handle, index)
            yield name.decode(), kind.decode(), library.kerf_plan_buffer_bytes(self.handle, index)

    def set(self, name, number):
        self.call("kerf_plan_set_scalar", self.handle, name.encode(), ctypes.c_double(number))

    def set_table(self, name, array):
        data, size = ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)
        self.call("kerf_plan_set_table", self.handle, name.encode(), data, size)

    def queue(self, addresses, stream):
        listed, count = (ctypes.c_void_p * len(addresses))(*addresses), len(addresses)
        queue = ctypes.c_void_p(stream)
        self.call("kerf_plan_run", self.handle, listed, ctypes.c_size_t(count), queue)

    def run_host(self, arrays):
        listed = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
        self.call("kerf_plan_run_host", self.handle, listed, ctypes.c_size_t(len(arrays)))

    def run(self, *inputs, out=None):
        """The output, which the space declares first."""
        out = np.zeros(N, np.float32) if out is None else out
        self.run_host([out, *inputs])
        return out


def share_environment(kerf, monkeypatch):
    """Lets this process's plans find what `kerf` stored."""
    for name in ("KERF_DB", "KERF_CACHE", "POCL_CACHE_DIR"):
        monkeypatch.setenv(name, kerf.env[name])
    monkeypatch.chdir(kerf.folder)

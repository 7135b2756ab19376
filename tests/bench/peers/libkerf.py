"""As much of kerf.h as it takes to run a stored winner on PyTorch's tensors."""

import ctypes as c

import torch

REQUIRE_EXACT = 1
MEASURE = 4


class Error(c.Structure):
    _fields_ = [("code", c.c_int), ("message", c.c_char * 1020)]


class Setting(c.Structure):
    _fields_ = [("name", c.c_char_p), ("number", c.c_double), ("text", c.c_char_p)]


class Request(c.Structure):
    _fields_ = [
        ("space", c.c_char_p),
        ("size", c.c_int64 * 8),
        ("settings", c.POINTER(Setting)),
        ("setting_count", c.c_size_t),
        ("device", c.c_char_p),
        ("backend", c.c_char_p),
        ("cl_device", c.c_void_p),
        ("cl_context", c.c_void_p),
        ("objective", c.c_int),
        ("flags", c.c_uint),
        ("reserved", c.c_void_p * 8),
    ]


class Plan:
    """The winner for exactly these settings on the first CUDA device. Lives until exit."""

    def __init__(
        self, library, db_path, space, settings, end_to_end=False, exact=True, measure=False
    ):
        self.library = c.CDLL(str(library))
        listed = [
            Setting(name.encode(), text=value.encode())
            if isinstance(value, str)
            else Setting(name.encode(), value)
            for name, value in settings.items()
        ]
        request = Request(
            space=space.encode(),
            settings=(Setting * len(listed))(*listed),
            setting_count=len(listed),
            device=b"cuda:0",
            objective=end_to_end,
            flags=REQUIRE_EXACT * exact | MEASURE * measure,
        )
        db, self.plan = c.c_void_p(), c.c_void_p()
        self.call("kerf_open", bytes(db_path), c.byref(db))
        self.call("kerf_plan_create", db, c.byref(request), c.byref(self.plan))
        self.library.kerf_close(db)
        self.library.kerf_plan_answer.restype = c.c_void_p
        self.library.kerf_answer_time_ms.restype = c.c_double
        self.answer = c.c_void_p(self.library.kerf_plan_answer(self.plan))
        self.stored_ms = self.library.kerf_answer_time_ms(self.answer)

    def answer_json(self):
        text = c.create_string_buffer(1 << 16)
        self.library.kerf_answer_json(self.answer, text, c.c_size_t(len(text)))
        return text.value

    def call(self, function, *args):
        error = Error()
        if getattr(self.library, function)(*args, c.byref(error)):
            raise RuntimeError(f"{function}: {error.message.decode()}")

    def buffer_bytes(self, index):
        self.library.kerf_plan_buffer_bytes.restype = c.c_size_t
        return self.library.kerf_plan_buffer_bytes(self.plan, c.c_size_t(index))

    def run(self, *tensors):
        self.call("kerf_plan_run", self.plan, *pointers(tensors), None)

    def run_host(self, *tensors):
        self.call("kerf_plan_run_host", self.plan, *pointers(tensors))


def pointers(tensors):
    assert all(map(torch.Tensor.is_contiguous, tensors))
    return (c.c_void_p * len(tensors))(*(t.data_ptr() for t in tensors)), c.c_size_t(len(tensors))

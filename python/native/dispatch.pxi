# Repeats a call on CuPy or PyTorch arrays without running Python code. It reports no errors of its
# own: a call that differs in any way from one that passed Kernel's checks goes through them.

cdef enum SlotKind:
    SLOT_SIZE
    SLOT_INTEGER
    SLOT_REAL
    SLOT_CUPY
    SLOT_TORCH
    SLOT_NULL

SLOT_KINDS = {"size": SLOT_SIZE, "integer": SLOT_INTEGER, "real": SLOT_REAL, "cupy": SLOT_CUPY,
              "torch": SLOT_TORCH, "null": SLOT_NULL}

cdef struct Slot:
    SlotKind kind
    long long least, greatest  # of a number, or of an array's length

cdef union Number:
    long long integer
    double real

cdef enum:
    MOST_SHORTCUTS = 16


@cython.final
cdef class Shortcut:
    cdef Plan plan
    cdef Storage storage
    cdef Slot *slots
    cdef Py_ssize_t slot_count
    cdef tuple dtypes
    cdef object array_class, device, current_stream
    cdef long long ordinal
    cdef void *context

    def __init__(self, Plan plan not None, slots, array_class, device, current_stream):
        self.plan = plan
        self.storage = Storage()
        self.slot_count = len(slots)
        self.slots = <Slot *>self.storage.zeros(len(slots), sizeof(Slot))
        for index, (kind, least, greatest, _) in enumerate(slots):
            self.slots[index] = Slot(SLOT_KINDS[kind], least, greatest)
        self.dtypes = tuple([slot[3] for slot in slots])
        self.array_class = array_class
        self.device = device
        self.ordinal = device
        self.current_stream = current_stream
        self.context = kerf_cuda_context()

    # NULL unless the array is like the one that this was made for.
    cdef inline void *address_of(self, array, Py_ssize_t index) except? NULL:
        cdef Slot *slot = &self.slots[index]
        if not isinstance(array, self.array_class):
            return NULL
        dtype = array.dtype
        if dtype is not self.dtypes[index] and dtype != self.dtypes[index]:
            return NULL
        if slot.kind == SLOT_TORCH:
            if (PyLong_AsLongLong(array.numel()) != slot.least or not array.is_contiguous()
                    or PyLong_AsLongLong(array.get_device()) != self.ordinal):
                return NULL
            return <void *>PyLong_AsLongLong(array.data_ptr())
        memory = array.data
        if (PyLong_AsLongLong(array.size) != slot.least or not array._c_contiguous
                or PyLong_AsLongLong(memory.device_id) != self.ordinal):
            return NULL
        return <void *>PyLong_AsLongLong(memory.ptr)

    # The number of arrays, or -1 if the call is of another kind.
    cdef inline Py_ssize_t gather(self, tuple arguments, void **buffers, Number *numbers) except -2:
        cdef Py_ssize_t index, buffer_count = 0
        cdef Slot *slot
        cdef long long integer
        for index in range(self.slot_count):
            slot = &self.slots[index]
            argument = arguments[index]
            if slot.kind == SLOT_NULL:
                if argument is not None:
                    return -1
            elif slot.kind == SLOT_REAL:
                if not isinstance(argument, REAL_TYPES):
                    return -1
                numbers.real = PyFloat_AsDouble(argument)
                numbers += 1
            elif slot.kind == SLOT_SIZE or slot.kind == SLOT_INTEGER:
                integer = PyLong_AsLongLong(argument)
                if integer < slot.least or integer > slot.greatest:
                    return -1
                if slot.kind == SLOT_INTEGER:
                    numbers.integer = integer
                    numbers += 1
            else:
                buffers[buffer_count] = self.address_of(argument, index)
                if buffers[buffer_count] == NULL:
                    return -1
                buffer_count += 1
        return buffer_count

    cdef bint run(self, tuple arguments, stream) except -1:
        cdef void *buffers[MAX_BUFFERS]
        cdef Number numbers[MAX_SCALARS]
        cdef Py_ssize_t index, count
        if len(arguments) != self.slot_count or kerf_cuda_context() != self.context:
            return False
        try:
            count = self.gather(arguments, buffers, numbers)
        except (TypeError, OverflowError, RuntimeError):
            return False
        if count < 0:
            return False
        if stream is None:
            stream = self.current_stream(self.device)
        cdef uintptr_t handle = stream_handle(stream)
        for index in range(self.plan.scalar_count):
            if self.plan.scalars[index].is_integer:
                self.plan.set_integer(index, numbers[index].integer)
            else:
                self.plan.set_real(index, numbers[index].real)
        self.plan.enqueue(buffers, count, handle)
        return True


cpdef uintptr_t stream_handle(stream) except? 0:
    if isinstance(stream, int):
        return stream
    handle = getattr(stream, "ptr", None)  # CuPy's
    if handle is None:
        handle = getattr(stream, "cuda_stream", None)  # PyTorch's
    if handle is not None:
        return handle
    if hasattr(stream, "__cuda_stream__"):
        return stream.__cuda_stream__()[1]
    raise TypeError(f"stream is a {type(stream).__name__}; give a CUDA stream or its handle")


cdef class Dispatcher:
    cdef tuple shortcuts

    def __cinit__(self):
        self.shortcuts = ()

    def __call__(self, *arguments, stream=None, **named):
        if not named:
            for shortcut in self.shortcuts:
                if (<Shortcut>shortcut).run(arguments, stream):
                    return
        self._check_and_call(arguments, named, stream)

    def _add_shortcut(self, Shortcut shortcut not None):
        others = [other for other in self.shortcuts if (<Shortcut>other).plan is not shortcut.plan]
        self.shortcuts = (shortcut, *others[:MOST_SHORTCUTS - 1])

    def _forget_shortcuts(self):
        self.shortcuts = ()

# Plans.

cdef enum:
    MAX_BUFFERS = 64
    MAX_SCALARS = 64

cdef struct Scalar:
    const char *name
    bint is_integer, is_set
    long long integer
    double real

# A CUDA graph holds a plan's kernels, and may outlive everything else that knows the plan.
cdef list captured_plans = []


cdef int list_addresses(addresses, void **out) except -1:
    if len(addresses) > MAX_BUFFERS:
        raise ValueError(f"a plan takes at most {MAX_BUFFERS} arrays")
    for index, address in enumerate(addresses):
        out[index] = <void *><uintptr_t>address
    return 0


@cython.final
cdef class Plan:
    cdef kerf_plan *c
    cdef Storage storage
    cdef Scalar *scalars
    cdef Py_ssize_t scalar_count
    cdef object host_lock
    cdef int process
    cdef bint has_queued, is_captured
    cdef readonly uintptr_t last_stream

    def __init__(self, Request request not None, scalars=()):
        cdef kerf_db *db = NULL
        cdef kerf_error err
        self.storage = Storage()
        self.host_lock = threading.Lock()
        self.process = getpid()
        self.scalar_count = len(scalars)
        self.scalars = <Scalar *>self.storage.zeros(len(scalars), sizeof(Scalar))
        for index, (name, is_integer) in enumerate(scalars):
            self.scalars[index].name = self.storage.string(name)
            self.scalars[index].is_integer = is_integer
        with nogil:
            status = kerf_open(request.db, &db, &err)
            if status == KERF_OK:
                status = kerf_plan_create(db, &request.c, &self.c, &err)
            kerf_close(db)
        check(status, &err)

    def __dealloc__(self):
        # A forked child has none of the driver's threads, and would wait for them.
        if self.c != NULL and self.process == getpid():
            if self.has_queued:
                kerf_plan_wait(self.c, NULL)
            kerf_plan_destroy(self.c)

    def answer(self):
        return answer_json(kerf_plan_answer(self.c))

    cdef inline int set_integer(self, Py_ssize_t index, long long number) except -1:
        cdef Scalar *own = &self.scalars[index]
        cdef kerf_error err
        if not own.is_set or own.integer != number:
            check(kerf_plan_set_integer(self.c, own.name, number, &err), &err)
            own.is_set = True
            own.integer = number
        return 0

    cdef inline int set_real(self, Py_ssize_t index, double number) except -1:
        cdef Scalar *own = &self.scalars[index]
        cdef kerf_error err
        if not own.is_set or memcmp(&own.real, &number, sizeof(double)):  # -0.0 is not 0.0
            check(kerf_plan_set_scalar(self.c, own.name, number, &err), &err)
            own.is_set = True
            own.real = number
        return 0

    cdef int set_all(self, numbers) except -1:
        cdef Py_ssize_t index
        for index in range(self.scalar_count):
            if self.scalars[index].is_integer:
                self.set_integer(index, numbers[index])
            else:
                self.set_real(index, numbers[index])
        return 0

    # Holding the interpreter lock from the first scalar to the launch keeps threads apart.
    cdef inline int enqueue(self, void **buffers, size_t count, uintptr_t stream) except -1:
        cdef kerf_error err
        check(kerf_plan_run(self.c, buffers, count, <void *>stream, &err), &err)
        self.has_queued = True
        self.last_stream = stream
        if stream and not self.is_captured and kerf_cuda_is_capturing(<void *>stream):
            self.is_captured = True
            captured_plans.append(self)
        return 0

    def run(self, addresses, numbers, uintptr_t stream):
        cdef void *buffers[MAX_BUFFERS]
        list_addresses(addresses, buffers)
        self.set_all(numbers)
        self.enqueue(buffers, len(addresses), stream)

    def run_host(self, addresses, numbers):
        cdef void *buffers[MAX_BUFFERS]
        cdef size_t count = len(addresses)
        cdef kerf_error err
        list_addresses(addresses, buffers)
        with self.host_lock:
            self.set_all(numbers)
            with nogil:
                status = kerf_plan_run_host(self.c, buffers, count, &err)
        check(status, &err)

    def wait(self):
        cdef kerf_error err
        with nogil:
            status = kerf_plan_wait(self.c, &err)
        check(status, &err)

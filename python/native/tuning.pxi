# The calls that take long. They run without the interpreter lock, and take it for each callback.

@cython.internal
cdef class Session:
    """The context of a call's callbacks. An exception in one of them cancels the call."""

    cdef object listener, reference, observer, failure
    cdef size_t parameter_count
    cdef Storage storage

    def __cinit__(self, listener):
        self.listener = listener
        self.storage = Storage()

    cdef void fail(self, exception) noexcept:
        if self.failure is None:
            self.failure = exception

    cdef tuple choices(self, const size_t *indices):
        return tuple([indices[index] for index in range(self.parameter_count)])

    cdef int fill_problem(self, kerf_problem *problem, Request request, inputs, expected) except -1:
        memset(problem, 0, sizeof(kerf_problem))
        problem.request = request.c
        problem.inputs = self.storage.arrays(inputs)
        problem.input_count = len(inputs)
        problem.expected = self.storage.arrays(expected)
        problem.expected_count = len(expected)
        if self.reference is not None:
            problem.reference = on_reference
            problem.reference_context = <void *>self
        return 0

    cdef int fill_options(self, kerf_tune_options *options, Request request, given) except -1:
        memset(options, 0, sizeof(kerf_tune_options))
        options.db = request.db
        options.budget = given.budget or 0
        options.trials = 0 if given.trials is None else given.trials or KERF_NO_NEW_TRIALS
        options.strategy = self.storage.string(given.strategy)
        options.seed = given.seed
        options.jobs = given.jobs or 0
        options.compile_timeout = given.compile_timeout
        options.run_timeout = given.run_timeout
        options.warm_cache = given.warm_cache
        options.listener = kerf_listener(<void *>self, on_note, on_cancelled)
        options.progress = on_progress
        return 0

    cdef object conclude(self, kerf_status status, char *text, const kerf_error *err):
        result = take_json(text)
        if self.failure is not None:
            raise self.failure
        return result, error_for_status(status, decode(err.message)) if status else None


cdef void on_note(void *context, const char *message) noexcept with gil:
    session = <Session>context
    try:
        session.listener.note(decode(message))
    except BaseException as exception:
        session.fail(exception)


cdef int on_cancelled(void *context) noexcept with gil:
    session = <Session>context
    try:
        PyErr_CheckSignals()
    except BaseException as exception:
        session.fail(exception)
    return session.failure is not None


cdef void on_progress(void *context, const kerf_progress *now) noexcept with gil:
    session = <Session>context
    try:
        session.listener.progress(decode(now.problem), now.trials, now.configurations, now.best_ms,
                                  now.seconds, now.budget)
    except BaseException as exception:
        session.fail(exception)


cdef int on_reference(void *context, const kerf_reference_call *call) noexcept with gil:
    session = <Session>context
    try:
        buffers = {decode(own.name): PyMemoryView_FromMemory(<char *>own.data, own.bytes, PyBUF_WRITE)
                   for own in call.buffers[:call.buffer_count]}
        values = {decode(value.name): value.number for value in call.values[:call.value_count]}
        return session.failure is not None or not session.reference(buffers, values)
    except BaseException as exception:
        session.fail(exception)
    return 1


cdef int on_allows(void *context, const size_t *choices) noexcept with gil:
    session = <Session>context
    try:
        return session.failure is None and bool(session.observer.allows(session.choices(choices)))
    except BaseException as exception:
        session.fail(exception)
    return 0


cdef double on_trial(void *context, const kerf_trial *trial) noexcept with gil:
    session = <Session>context
    try:
        if session.failure is None:
            return session.observer.trial(session.choices(trial.choices), {
                "device": decode(trial.device),
                "status": decode(trial.status),
                "message": decode(trial.message),
                "samples_ms": [sample for sample in trial.samples_ms[:trial.sample_count]],
                "outputs": {decode(own.name): bytearray((<const char *>own.data)[:own.bytes])
                            for own in trial.outputs[:trial.output_count]},
                "compile_ms": trial.compile_ms,
                "verify_ms": trial.verify_ms,
                "timing_ms": trial.timing_ms,
                "configurations": trial.configurations,
            })
    except BaseException as exception:
        session.fail(exception)
    return 0


def tune(Request request not None, options, listener, dict inputs, dict expected, reference):
    cdef kerf_problem problem
    cdef kerf_tune_options own
    cdef char *text = NULL
    cdef kerf_error err
    session = Session(listener)
    session.reference = reference
    session.fill_problem(&problem, request, inputs, expected)
    session.fill_options(&own, request, options)
    with nogil:
        status = kerf_tune(&problem, 1, &own, &text, &err)
    return session.conclude(status, text, &err)


def sweep(Request request not None, options, listener, dict inputs, dict expected, observer):
    cdef kerf_problem problem
    cdef kerf_sweep_options own
    cdef char *text = NULL
    cdef kerf_error err
    session = Session(listener)
    session.observer = observer
    session.parameter_count = observer.parameter_count
    session.fill_problem(&problem, request, inputs, expected)
    memset(&own, 0, sizeof(own))
    session.fill_options(&own.tuning, request, options)
    own.samples = observer.samples
    own.trial = on_trial
    if observer.is_selective:
        own.allows = on_allows
    own.output_names = session.storage.string_list(observer.output_names)
    own.output_count = len(observer.output_names)
    with nogil:
        status = kerf_sweep(&problem, &own, &text, &err)
    return session.conclude(status, text, &err)


def devices():
    cdef char *text = NULL
    cdef kerf_error err
    session = Session(None)
    cdef kerf_listener listener = kerf_listener(<void *>session, NULL, on_cancelled)
    with nogil:
        status = kerf_devices(&listener, &text, &err)
    result, error = session.conclude(status, text, &err)
    if error:
        raise error
    return result

# Requests, and the calls that only read.

cdef str decode(const char *text):
    return text.decode("utf-8", "replace")


cdef int check(kerf_status status, const kerf_error *err) except -1:
    if status != KERF_OK:
        raise error_for_status(status, decode(err.message))
    return 0


cdef object take_json(char *text):
    try:
        return None if text == NULL else json.loads(decode(text))
    finally:
        kerf_text_free(text)


cdef object answer_json(const kerf_answer *answer):
    cdef size_t length = kerf_answer_json(answer, NULL, 0)
    storage = Storage()
    cdef char *text = <char *>storage.zeros(length, 1)
    kerf_answer_json(answer, text, length + 1)
    return json.loads(decode(text))


@cython.internal
cdef class Storage:
    """Keeps the strings and lists that a C struct points to."""

    cdef list kept

    def __cinit__(self):
        self.kept = []

    cdef void *zeros(self, size_t count, size_t size) except NULL:
        block = bytearray((count + 1) * size)
        self.kept.append(block)
        return <char *>block

    cdef const char *string(self, text) except? NULL:
        if text is None:
            return NULL
        cdef bytes encoded = text.encode("utf-8", "surrogateescape")
        if b"\0" in encoded:
            raise ValueError(f"{text[:60]!r} holds a NUL character")
        self.kept.append(encoded)
        return encoded

    cdef const char **string_list(self, texts) except NULL:
        cdef const char **items = <const char **>self.zeros(len(texts), sizeof(char *))
        for index, text in enumerate(texts):
            items[index] = self.string(text)
        return items

    cdef const kerf_array *arrays(self, dict named) except NULL:
        cdef kerf_array *items = <kerf_array *>self.zeros(len(named), sizeof(kerf_array))
        for index, (name, array) in enumerate(named.items()):
            items[index].name = self.string(name)
            items[index].data = <const void *><uintptr_t>array.ctypes.data
            items[index].bytes = array.nbytes
            self.kept.append(array)
        return items


cdef class Request:
    cdef kerf_request c
    cdef const char *db
    cdef Storage storage

    def __init__(self, space, settings=None, *, device=None, backend=None, db=None,
                 end_to_end=False):
        settings = settings or {}
        storage = Storage()
        self.storage = storage
        cdef kerf_setting *items = <kerf_setting *>storage.zeros(len(settings), sizeof(kerf_setting))
        for index, (name, value) in enumerate(settings.items()):
            items[index].name = storage.string(name)
            if isinstance(value, float):
                items[index].number = value
            else:
                items[index].text = storage.string(str(value))
        self.c.space = storage.string(space)
        self.c.settings = items
        self.c.setting_count = len(settings)
        self.c.device = storage.string(device)
        self.c.backend = storage.string(backend)
        self.c.objective = KERF_END_TO_END if end_to_end else KERF_KERNEL_TIME
        self.db = storage.string(db)

    cdef kerf_filter filter(self):
        cdef kerf_filter own
        memset(&own, 0, sizeof(own))
        own.db = self.db
        own.space = self.c.space
        own.device = self.c.device
        own.backend = self.c.backend
        own.objective = "end-to-end" if self.c.objective == KERF_END_TO_END else "kernel"
        own.settings = self.c.settings
        own.setting_count = self.c.setting_count
        return own


def version():
    return decode(kerf_version())


def lookup(Request request not None):
    cdef kerf_db *db = NULL
    cdef kerf_answer *answer = NULL
    cdef kerf_error err
    with nogil:
        status = kerf_open(request.db, &db, &err)
        if status == KERF_OK:
            status = kerf_lookup(db, &request.c, &answer, &err)
        kerf_close(db)
    check(status, &err)
    try:
        return answer_json(answer)
    finally:
        kerf_answer_free(answer)


def describe(Request request not None):
    cdef kerf_describe_options options
    cdef char *text = NULL
    cdef kerf_error err
    memset(&options, 0, sizeof(options))
    options.db = request.db
    options.request = request.c
    with nogil:
        status = kerf_describe(&options, &text, &err)
    check(status, &err)
    return take_json(text)


cdef int append_text(void *pieces, const char *data, size_t length) noexcept with gil:
    try:
        (<list>pieces).append(data[:length])
    except MemoryError:
        return 1
    return 0


def export_trials(Request request not None):
    cdef kerf_export_options options
    cdef kerf_error err
    pieces = []
    memset(&options, 0, sizeof(options))
    options.filter = request.filter()
    options.format = "json"
    options.all = True
    options.output.write = append_text
    options.output.context = <void *>pieces
    with nogil:
        status = kerf_export(&options, &err)
    check(status, &err)
    return json.loads(b"".join(pieces).decode("utf-8", "replace"))["rows"]


def report(Request request not None):
    cdef kerf_report_options options
    cdef kerf_error err
    pieces = []
    memset(&options, 0, sizeof(options))
    options.filter = request.filter()
    options.output.write = append_text
    options.output.context = <void *>pieces
    with nogil:
        status = kerf_report(&options, &err)
    check(status, &err)
    return b"".join(pieces).decode("utf-8", "replace")


cdef int fill_source(kerf_source *source, Storage storage, parts, folders, kernel,
                     backend) except -1:
    memset(source, 0, sizeof(kerf_source))
    source.parts = storage.string_list(parts)
    source.part_count = len(parts)
    source.folders = storage.string_list(folders)
    source.include_count = len(folders)
    source.kernel = storage.string(kernel)
    source.backend = storage.string(backend)
    return 0


def signature(parts, folders, kernel, backend):
    cdef kerf_source source
    cdef char *text = NULL
    cdef kerf_error err
    storage = Storage()
    fill_source(&source, storage, parts, folders, kernel, backend)
    with nogil:
        status = kerf_signature(&source, &text, &err)
    check(status, &err)
    return take_json(text)


def draft(parts, folders, kernel, backend):
    cdef kerf_draft_options options
    cdef char *text = NULL
    cdef kerf_error err
    storage = Storage()
    memset(&options, 0, sizeof(options))
    fill_source(&options.source, storage, parts, folders, kernel, backend)
    with nogil:
        status = kerf_draft(&options, &text, NULL, &err)
    check(status, &err)
    return take_json(text)

# Other libraries' memory: DLPack's structs, and CUDA's addresses.

cdef struct DLTensor:
    void *data
    int device_type, device_id, axis_count
    uint8_t code, bits
    uint16_t lanes
    int64_t *shape
    int64_t *strides
    uint64_t byte_offset

cdef struct DLManagedTensorVersioned:
    uint32_t major, minor
    void *manager
    void *deleter
    uint64_t flags
    DLTensor tensor


def read_dlpack(capsule):
    cdef DLManagedTensorVersioned *managed
    cdef DLTensor *tensor
    cdef bint is_writable = True
    if PyCapsule_IsValid(capsule, "dltensor_versioned"):
        managed = <DLManagedTensorVersioned *>PyCapsule_GetPointer(capsule, "dltensor_versioned")
        if managed.major != 1:
            raise BufferError(f"DLPack {managed.major} is not supported")
        tensor = &managed.tensor
        is_writable = not managed.flags & 0b11  # read-only, or a copy
    else:
        tensor = <DLTensor *>PyCapsule_GetPointer(capsule, "dltensor")
    shape = tuple([tensor.shape[axis] for axis in range(tensor.axis_count)])
    strides = None
    if tensor.strides != NULL:
        strides = tuple([tensor.strides[axis] for axis in range(tensor.axis_count)])
    return (<uintptr_t>tensor.data + tensor.byte_offset, (tensor.code, tensor.bits, tensor.lanes),
            shape, strides, is_writable)


def host_bytes(uintptr_t address, Py_ssize_t length):
    return PyMemoryView_FromMemory(<char *>address, length, PyBUF_READ)


def cuda_context():
    return <uintptr_t>kerf_cuda_context()


def cuda_is_capturing(uintptr_t stream):
    return kerf_cuda_is_capturing(<void *>stream) != 0


def cuda_find_device(uintptr_t address):
    cdef int ordinal = 0
    cdef kerf_error err
    check(kerf_cuda_find_device(<void *>address, &ordinal, &err), &err)
    return ordinal


def cuda_read(uintptr_t host, uintptr_t address, size_t length):
    cdef kerf_error err
    with nogil:
        status = kerf_cuda_read(<void *>host, <void *>address, length, &err)
    check(status, &err)

# cython: language_level=3, auto_pickle=False
"""The binding of libkerf and libkerf-tune. kerf/_native.pyi describes it."""
cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcmp, memset
from posix.unistd cimport getpid

from libkerf cimport *

import json
import threading

import numpy

from kerf.errors import error_for_status

cdef tuple REAL_TYPES = (float, int, numpy.floating, numpy.integer)


cdef extern from "Python.h":
    int PyErr_CheckSignals() except -1
    double PyFloat_AsDouble(object) except? -1
    long long PyLong_AsLongLong(object) except? -1
    object PyMemoryView_FromMemory(char *, Py_ssize_t, int)
    int PyCapsule_IsValid(object, const char *)
    void *PyCapsule_GetPointer(object, const char *) except NULL
    enum:
        PyBUF_READ
        PyBUF_WRITE


include "requests.pxi"
include "plans.pxi"
include "dispatch.pxi"
include "tuning.pxi"
include "memory.pxi"

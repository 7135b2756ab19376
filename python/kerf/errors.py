"""What kerf raises, and warns of."""


class Error(Exception):
    """The base of all of kerf's errors."""


class BadInput(Error, ValueError):
    """An argument, a space or a file that the caller must correct."""


class BadType(Error, TypeError):
    """An argument of the wrong type."""


class NotFound(Error, LookupError):
    """No such database or result, or only one that is known to fail."""


class OutOfMemory(Error, MemoryError):
    """On the host or on the device."""


class SystemFailure(Error, OSError):
    """A full disk, a read-only folder, a lock held too long."""


class BadDatabase(Error):
    """The file is not kerf's, is damaged, or is from a newer version."""


class NoDevice(Error, RuntimeError):
    """No such device or driver."""


class NoCompiler(Error, RuntimeError):
    """No NVRTC for the device."""


class CompileFailed(Error, RuntimeError):
    """The message holds the compiler's errors."""


class LaunchFailed(Error, RuntimeError):
    """The device refused the launch, or no configuration was right."""


class DeviceLost(Error, RuntimeError):
    """A kernel faulted in this process, and its context is unusable."""


class KerfWarning(UserWarning):
    """Something that weakens a result."""


# By kerf_status, from 1.
_BY_STATUS = (
    BadInput,
    NotFound,
    OutOfMemory,
    SystemFailure,
    BadDatabase,
    NoDevice,
    NoCompiler,
    CompileFailed,
    LaunchFailed,
    DeviceLost,
)


def error_for_status(status: int, message: str) -> Error:
    return _BY_STATUS[status - 1](message) if status <= len(_BY_STATUS) else Error(message)

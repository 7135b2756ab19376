from kerf.errors import BadInput


class Unsupported(BadInput, NotImplementedError):
    """An argument that Kernel Tuner takes and kerf cannot honour. The message names it."""

    def __init__(self, argument: str, reason: str | None = None) -> None:
        super().__init__(argument if reason is None else f"{argument} is not supported: {reason}")

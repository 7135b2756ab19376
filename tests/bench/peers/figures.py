"""The rows of the table, and how each is judged."""

from dataclasses import dataclass

HEADINGS = ["figure", "kerf ms", "against", "ms", "ratio", "target", "aim"]


@dataclass
class Figure:
    """`faster` bounds the peer's time over kerf's from below, `within` its inverse from above.
    Each is a pair of target and aim, either of which may be None."""

    name: str
    ms: float
    peer: str
    peer_ms: float
    faster: tuple = (None, None)
    within: tuple = None

    def meets(self, bound):
        return self.ms <= self.peer_ms * (bound if self.within else 1 / bound)

    def cells(self):
        if self.within:
            ratio, sign = f"{self.ms / self.peer_ms:.3f}x its time", "<="
        else:
            ratio, sign = f"{self.peer_ms / self.ms:.2f}x faster", ">="
        verdicts = [
            f"{sign} {bound:.4g} {'met' if self.meets(bound) else 'MISSED'}" if bound else ""
            for bound in self.within or self.faster
        ]
        return [self.name, f"{self.ms:.4f}", self.peer, f"{self.peer_ms:.4f}", ratio, *verdicts]


@dataclass
class Retiming:
    """The time that kerf stored, against this benchmark's."""

    name: str
    ms: float
    stored_ms: float

    def agrees(self):
        return abs(self.stored_ms - self.ms) <= max(0.03 * self.ms, 0.0005)


def describe_retimings(retimings):
    apart = [r for r in retimings if not r.agrees()]
    count = f"{len(retimings) - len(apart)} of {len(retimings)}"
    lines = [f"Stored times within 3% or 0.5 us of these: {count}"]
    lines += [f"  {r.name}: stored {r.stored_ms:.4f} ms, here {r.ms:.4f} ms" for r in apart]
    return "\n".join(lines)


def format_table(figures):
    rows = [HEADINGS] + [figure.cells() for figure in figures]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

"""Databases with made-up results, written in plain SQL, for testing what reads them."""

import json
import sqlite3
import zlib
from contextlib import closing, contextmanager

START = 1_700_000_000


def compact(value, sort_keys=False):
    return json.dumps(value, separators=(",", ":"), sort_keys=sort_keys)


def sql(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def contents(path):
    """Every row, with keys in place of the ids, which depend on the order of writing."""
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = sqlite3.Row

        def load(table, **links):
            rows = {}
            for number, row in enumerate(map(dict, connection.execute(f"SELECT * FROM {table}"))):
                key = row.pop("id", number)
                rows[key] = {k: links[k][v] if k in links else v for k, v in row.items()}
            return rows

        spaces = load("spaces")
        problems = load("problems", space_id=spaces, device_id=load("devices"))
        trials = load("trials", problem_id=problems, judge_id=load("judges"))
        winners = load("winners", problem_id=problems)
        vetoes = load("vetoes", space_id=spaces, device_id=load("devices"), judge_id=load("judges"))
        tables = (spaces, problems, trials, winners, vetoes)
        return [sorted(map(repr, table.values())) for table in tables]


class Draft:
    def __init__(self, connection):
        self.connection = connection

    def insert(self, table, **row):
        marks = ", ".join("?" * len(row))
        statement = f"INSERT OR IGNORE INTO {table}({', '.join(row)}) VALUES({marks})"
        return self.connection.execute(statement, list(row.values())).lastrowid

    def owner(self, table, key, **rest):
        row_id = zlib.crc32(repr(key).encode())
        self.insert(table, id=row_id, **key, **rest)
        return row_id

    def problem(
        self,
        space="blur",
        device="GPU One",
        backend="cuda",
        size=None,
        constants=None,
        default=None,
        version=1,
        **columns,
    ):
        """A higher `version` of a space makes the lower ones stale. 0 stands for an import."""
        space_key = {"name": space, "backend": backend, "fingerprint": str(version or "")}
        for earlier in range(1, version + 1):
            self.insert("history", **{**space_key, "fingerprint": earlier}, edition="", times=1)
        device_key = {"name": device, "backend": backend, "arch": "sm_90", "compute_units": 8}
        row = {
            "space_id": self.owner("spaces", space_key, stored_at=START + version, bundle="{}"),
            "device_id": self.owner("devices", device_key, max_threads=1024),
            "objective": "kernel",
            "size": compact(size or {"width": 640, "height": 480}),
            "constants": compact(constants or {}),
            "origin": "" if version else "t4",
            "default_config": default and compact(default, sort_keys=True),
        }
        return self.insert("problems", **{**row, **columns})

    def trial(self, problem, config, time_ms=None, driver="1.0", at=0, **columns):
        row = {
            "problem_id": problem,
            "config": compact(config, sort_keys=True),
            "status": "ok" if time_ms else "wrong",
            "time_ms": time_ms,
            "reach": "untested",
            "first_tried_at": START + at,
            "measured_at": START + at,
            "judge_id": self.owner("judges", {"driver": driver}),
        }
        self.insert("trials", **{**row, **columns})


@contextmanager
def drafted(kerf, path=None):
    """Yields a Draft, then merges it into `path`, so that kerf works out the winners itself."""
    empty, draft = kerf.folder / "empty.db", kerf.folder / "draft.db"
    empty.touch()
    kerf("merge", empty, "--db", draft)
    with closing(sqlite3.connect(draft)) as connection, connection:
        yield Draft(connection)
    kerf("merge", draft, "--db", path or kerf.db)
    empty.unlink()
    draft.unlink()

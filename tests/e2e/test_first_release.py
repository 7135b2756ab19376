"""Programs that were built against 0.1.0's header, with today's library."""

import re
import shutil

from applications import CENTRE, EXAMPLES, PROGRAMS, STRICT
from harness import ROOT

FIXTURES = ROOT / "tests/fixtures"
OLD_HEADER = ("gcc", *STRICT, f"-I{FIXTURES}/0.1.0", f"-I{ROOT}")


def test_it_is_served_from_its_own_database(installed, kerf):
    shutil.copy(FIXTURES / "format-1.db", kerf.db)
    program = installed.build(PROGRAMS / "first_release.c", compiler=OLD_HEADER)
    version = kerf("--version").stdout.split()[-1]
    assert installed.run(kerf, program, kerf.db) == f"0.1.0 with {version}\n"
    assert kerf.db.read_bytes() == (FIXTURES / "format-1.db").read_bytes()


def test_a_built_in_takes_the_same_buffers(installed, kerf):
    source = kerf.folder / "old_plan.c"
    shutil.copy(EXAMPLES / "plan_opencl.c", source)
    program = installed.build(source, "-lOpenCL", compiler=OLD_HEADER)
    assert installed.run(kerf, program).splitlines()[1] == CENTRE


def test_every_declaration_stands():
    def declarations(path):
        code = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
        found = re.findall(r"^(KERF_API .*?;|typedef struct \w+ \{.*?\})", code, re.S | re.M)
        return {" ".join(own.split()) for own in found}

    old = declarations(FIXTURES / "0.1.0/kerf.h")
    assert len(old) > 30 and old <= declarations(ROOT / "tuner/kerf.h")

"""Compiles and runs programs that include a generated header, tuned.h."""

import subprocess

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-pedantic", "-Werror"]
COMPILERS = [["gcc", "-std=c99"], ["gcc", "-std=gnu11"], ["g++", "-std=c++11", "-x", "c++"]]


def run_program(kerf, body, compilers=COMPILERS[:1]):
    """Its output, the same under each compiler."""
    source = kerf.folder / "main.c"
    includes = '#include <errno.h>\n#include <stdio.h>\n#include "tuned.h"\n#include "tuned.h"\n'
    includes = "#define UNKNOWN 0\n#define AXES 3\n" + includes  # an application's own names
    source.write_text(f"{includes}int main(void) {{\n{body}\nreturn 0;\n}}\n")
    outputs = set()
    for compiler in compilers:
        subprocess.run([*compiler, *STRICT, source, "-o", kerf.folder / "main"], check=True)
        outputs.add(subprocess.check_output([kerf.folder / "main"], text=True))
    (output,) = outputs
    return output

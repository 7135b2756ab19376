"""Builds and runs programs that use libkerf, as an application's developer would."""

import fcntl
import math
import os
import subprocess

from harness import BUILD, ROOT

EXAMPLES = ROOT / "docs" / "examples"
PROGRAMS = ROOT / "tests" / "library"
# What a tarball or a wheel may take from the machine.
RUNTIMES = {"libc", "libm", "libdl", "libpthread", "libstdc", "libgcc_s"}
STRICT = ["-Wall", "-Wextra", "-Werror"]
NEEDED_LIBRARIES = ["png", "jpeg", "tiff", ":libsupc++.a", "z", "sqlite3", "cjson", "xxhash", "m"]

# What the examples print: a point of light after a blur of radius 4 and sigma 1.5.
CENTRE = f"centre {sum(math.exp(-0.5 * (d / 1.5) ** 2) for d in range(-4, 5)) ** -2:.5f}"


def run(*command, **options):
    """Its standard output. It must succeed, and print nothing to standard error."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert (done.returncode, done.stderr) == (0, ""), f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def make(*words, folder=ROOT):
    own = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    run("make", "-s", f"-j{len(os.sched_getaffinity(0))}", *words, cwd=folder, env=own)


def with_libraries(env, folder):
    folders = [str(folder), *filter(None, [env.get("LD_LIBRARY_PATH")])]
    return {**env, "LD_LIBRARY_PATH": ":".join(folders)}


def build_with_tsan(source, folder):
    """The command that runs the program, with both libraries, under ThreadSanitizer."""
    flags, program = "-O1 -g -fsanitize=thread", folder / source.stem
    libraries = [BUILD / "tsan" / name for name in ("libkerf-tune.a", "libkerf.a")]
    with (BUILD / "tsan.lock").open("w") as lock:  # tests run side by side
        fcntl.flock(lock, fcntl.LOCK_EX)
        make(f"BUILD={BUILD / 'tsan'}", f"CFLAGS={flags}", *libraries)
    needs = [f"-l{name}" for name in NEEDED_LIBRARIES]
    run("gcc", *flags.split(), f"-I{ROOT}", source, *libraries, *needs, "-o", program)
    # ThreadSanitizer cannot start under the address randomisation of newer kernels.
    return ["setarch", "-R", program]


class Installed:
    def __init__(self, folder):
        self.prefix = folder / "moved"
        make("-o", "all", "install", f"BUILD={BUILD}", f"DESTDIR={folder}", "PREFIX=/first")
        (folder / "first").rename(self.prefix)
        self.lib = self.prefix / "lib"

    def flags(self, *options, package="kerf"):
        env = {**os.environ, "PKG_CONFIG_PATH": str(self.lib / "pkgconfig")}
        return run("pkg-config", "--cflags", "--libs", *options, package, env=env).split()

    def build(self, source, *options, compiler=("gcc", *STRICT), package="kerf"):
        program = self.prefix / source.stem
        run(*compiler, source, *self.flags(package=package), *options, "-o", program)
        return program

    def run(self, kerf, *command, **variables):
        return run(
            *command, cwd=kerf.folder, env={**with_libraries(kerf.env, self.lib), **variables}
        )

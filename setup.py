"""Builds the Python package: `make dist`, and the binding against the libraries that it makes."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

BUILD = Path(os.environ.get("KERF_BUILD", "build"))
VERSION = re.findall(r'#define KERF_VERSION "(.*)"', Path("tuner/kerf.h").read_text())[0]
STABLE_ABI = sys.version_info >= (3, 11)


def make_tree() -> Path:
    """The tree of the binary tarball."""
    command = ["make", f"-j{os.cpu_count()}", f"BUILD={BUILD}", "DIST_NAME=for-python", "dist"]
    if subprocess.run(command).returncode != 0:
        sys.exit(
            "kerf's C code did not build. It needs make, a C compiler and a few libraries; on "
            "Debian or Ubuntu: apt-get install build-essential libsqlite3-dev libcjson-dev "
            "libxxhash-dev zlib1g-dev libpng-dev libjpeg-dev libtiff-dev opencl-c-headers"
        )
    return BUILD / "dist" / "for-python"


def carry(tree: Path, prefix: Path) -> None:
    """Copies the programs and libraries. Those of others get new names, since the loader would
    otherwise mix them up with the versions that Python and its other packages bring."""
    shutil.rmtree(prefix, ignore_errors=True)
    shutil.copytree(tree / "share/doc/kerf/licences", prefix / "licences")
    private = list(tree.glob("lib/kerf/*"))
    renamed = {
        own.name: own.name.replace("lib", "libkerf-", 1)
        for own in private
        if "kerf" not in own.name
    }
    for source in [*tree.glob("bin/*"), *tree.glob("lib/*.so.0"), *private]:
        target = prefix / source.parent.relative_to(tree) / renamed.get(source.name, source.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["strip", "-o", target, source], check=True)
        path = os.path.relpath(prefix / "lib/kerf", target.parent)
        changes = [["--set-rpath", f"$ORIGIN/{path}"]]
        changes += [[word for pair in renamed.items() for word in ("--replace-needed", *pair)]]
        changes += [["--set-soname", target.name]] if source.name in renamed else []
        for change in changes:
            subprocess.run(["patchelf", *change, target], check=True)


class BuildWithLibraries(build_ext):
    def run(self) -> None:
        tree = make_tree()
        (binding,) = self.extensions
        translated = cythonize([binding], build_dir=str(BUILD), include_path=["python/native"])
        binding.sources = translated[0].sources
        binding.library_dirs = [str(tree / "lib")]
        super().run()
        carry(tree, Path(self.get_ext_fullpath("kerf._native")).with_name("_prefix"))


setup(
    version=VERSION,
    ext_modules=[
        Extension(
            "kerf._native",
            ["python/native/_native.pyx"],
            depends=[
                *map(str, Path("python/native").glob("*.px?")),
                "tuner/kerf.h",
                "tuner/kerf_tune.h",
            ],
            include_dirs=["tuner", "."],
            libraries=["kerf", "kerf-tune"],
            extra_compile_args=["-O2", "-g0"],
            extra_link_args=["-Wl,-rpath,$ORIGIN/_prefix/lib"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
            py_limited_api=STABLE_ABI,
        )
    ],
    cmdclass={"build_ext": BuildWithLibraries},
    options={
        "build": {"build_base": str(BUILD / "setuptools")},
        "bdist_wheel": {"py_limited_api": "cp311"} if STABLE_ABI else {},
    },
)

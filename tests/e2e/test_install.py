"""make install, uninstall and dist."""

import re
import shutil

import pytest
from applications import RUNTIMES, make, run
from harness import BUILD, ROOT, Kerf


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or path.is_file())


def test_uninstall_removes_what_install_wrote_and_no_more(tmp_path):
    places = [f"BUILD={BUILD}", f"DESTDIR={tmp_path}/it's staged", "LIBDIR=/usr/local/lib64"]
    bystander = tmp_path / "it's staged" / "usr/local/include/tuner/other.h"
    bystander.parent.mkdir(parents=True)
    bystander.touch()
    make("-o", "all", "install", *places)
    written = files(tmp_path)
    assert all(path.exists() for path in written)
    assert bystander.parents[2] / "lib64/libkerf.so.0" in written
    make("uninstall", *places)
    assert files(tmp_path) == [bystander]


def test_the_manual_page_and_the_completion_know_every_flag(kerf):
    make("-o", "all", "install", f"BUILD={BUILD}", f"PREFIX={kerf.folder}")
    page = (
        (kerf.folder / "share/man/man1/kerf.1").read_text().replace("\\&", "").replace("\\-", "-")
    )
    sections = {part.split()[0]: part for part in page.split(".SS kerf ")[1:]}

    def complete(*words):
        script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _kerf "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        completion = kerf.folder / "share/bash-completion/completions/kerf"
        return run("bash", "-c", script, completion, kerf.folder / "bin/kerf", *words).split()

    commands = re.findall(r"COMMAND\((\w+)\)", (ROOT / "cli/commands.def").read_text())
    assert complete("") == list(sections) == commands
    for command in commands:
        flags = re.findall(r"^  (?:-\w, )?(--\S+)", kerf("help", command).stdout, re.M)
        assert complete(command, "--") == ["--help", *flags]
        assert re.findall(r"^\.B (?:-\w, )?(--\S+)", sections[command], re.M)[: len(flags)] == flags
    assert complete("tune", "--objective", "e") == ["end-to-end"]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_clone_and_its_tarball_tune_with_the_checkout_gone(tmp_path, shared_cache):
    checkout, unpacked = tmp_path / "checkout", tmp_path / "un packed"
    run("git", "clone", "-q", "-c", "advice.detachedHead=false", f"file://{ROOT}", checkout)
    make("install", "dist", "CFLAGS=-O0", f"PREFIX={tmp_path}/installed", folder=checkout)
    (tarball,) = checkout.glob("build/kerf-*.tar.gz")
    unpacked.mkdir()
    run("tar", "-xf", tarball, "--strip-components=1", "-C", unpacked)
    shutil.rmtree(checkout)
    for prefix in (tmp_path / "installed", unpacked):
        kerf = Kerf(prefix, shared_cache, binary=prefix / "bin/kerf")
        result = kerf.tune("gaussian", "--size", "64x48", "--trials", 1, "--budget", "5m")
        assert result["trials"]["ok"] == 1
    for linked in ("bin/kerf", "lib/libkerf.so"):
        found = dict(re.findall(r"(lib\w+)\S* => (.*) \(", run("ldd", unpacked / linked)))
        from_system = {name for name, path in found.items() if not path.startswith(str(unpacked))}
        assert "libsqlite3" in found and from_system <= RUNTIMES

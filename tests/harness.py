# SPDX-License-Identifier: GPL-2.0
"""What the suites and benchmarks share: paths, the guest, perf and the compiler."""
import atexit
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
BUILD = TOP / "build"
PERF = Path(os.environ.get("PERF", BUILD / "perf"))
STOCK_PERF = BUILD / "stock/perf"
VM = TOP / "scripts/vm"
FIXTURES = TOP / "tests/fixtures"
PROGRAMS = TOP / "tests/programs"
SHARED = TOP.parent / "shared"

# Statuses of a program that crashed, and of a shell that ran one.
CRASHED = {status for number in (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE)
           for status in (-number, 128 + number)}

# The kernel that guest() boots unless a test asks for another, and whether it
# has been booted. tests/run sets both before each class.
kernel = "default"
kernel_booted = False
host_only = False


def scratch():
    """A new directory, removed at exit unless KEEP is set."""
    (BUILD / "tmp").mkdir(exist_ok=True)
    path = Path(tempfile.mkdtemp(dir=BUILD / "tmp"))
    if not os.environ.get("KEEP"):
        atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


def environment(extra=None):
    """UTC, no pager, and nothing from the user's perf configuration or cache."""
    return {**os.environ, "TZ": "UTC", "LC_ALL": "C.UTF-8", "PERF_PAGER": "cat",
            "PERF_CONFIG": "/dev/null", "HOME": str(BUILD / "tmp"),
            "VM_IMAGES": os.environ.get("VM_IMAGES", str(BUILD / "images")), **(extra or {})}


def run(*argv, status=0, env=None, timeout=900, text=True, **popen):
    """Run a command on the host. It must exit with `status`; None accepts any but a crash."""
    if text:
        popen.update(encoding="utf-8", errors="surrogateescape")
    if "input" not in popen:
        popen.setdefault("stdin", subprocess.DEVNULL)
    popen.setdefault("stdout", subprocess.PIPE)
    popen.setdefault("stderr", subprocess.PIPE)
    argv = [str(word) for word in argv]
    result = subprocess.run(argv, env=environment(env), timeout=timeout, **popen)
    if result.returncode in CRASHED or status not in (None, result.returncode):
        raise AssertionError(f"{argv} exited with {result.returncode}, not {status}\n"
                             f"{(result.stdout or '')[-3000:]}\n{(result.stderr or '')[-6000:]}")
    return result


def perf(*argv, **options):
    """Run our perf on the host, as run() does."""
    return run(PERF, *argv, **options)


def lengthy(case):
    """Mark a class that takes long, or runs a server or browser, for --quick to leave out."""
    case.lengthy = True
    return case


def needs_guest():
    if host_only:
        raise unittest.SkipTest("boots a guest")


def vm_command(script, *vm_options):
    """The command line that runs a shell script (with set -eu) in the guest."""
    global kernel_booted
    needs_guest()
    kernel_booted |= "--kernel" not in vm_options
    return [str(word) for word in (VM, "--empty-tmp", "--kernel", kernel, *vm_options,
                                   "--", "sh", "-euc", script)]


def guest(script, *vm_options, cwd, **options):
    """Run a shell script in the guest, in directory `cwd`, as run() does."""
    return run(*vm_command(script, *vm_options), cwd=cwd, timeout=None, **options)


def compile_c(name, directory, *flags, cc="gcc"):
    """Build tests/programs/NAME.c as DIRECTORY/NAME, with our headers in reach."""
    out = Path(directory) / name
    run(cc, "-O2", "-g", "-Wall", "-Werror", "-pthread", "-fno-omit-frame-pointer",
        "-I", TOP / "tools/perf/include", "-I", BUILD / "linux/tools/include/uapi",
        PROGRAMS / f"{name}.c", "-o", out, *flags)
    return out


def node_packages(name="browser"):
    """The directory that has what tests/NAME/package.json lists."""
    directory = BUILD / name
    wanted = (TOP / "tests" / name / "package.json").read_text()
    stamp = directory / "installed.json"
    if not stamp.exists() or stamp.read_text() != wanted:
        directory.mkdir(exist_ok=True)
        (directory / "package.json").write_text(wanted)
        # npm's own settings, such as a proxy, are under the user's home.
        result = run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund",
                     cwd=directory, env={"HOME": str(Path.home())}, status=None)
        if result.returncode:
            raise unittest.SkipTest(f"npm could not install the packages: {result.stderr[-300:]}")
        stamp.write_text(wanted)
    return directory


class Case(unittest.TestCase):
    """A test case whose class has a scratch directory, `dir`."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.dir = scratch()

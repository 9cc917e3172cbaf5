#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Host time for one marker, beside LTTng-UST, an empty system call and clock_gettime()."""
import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import PERF, PROGRAMS, compile_c, environment, perf, run, scratch  # noqa: E402

WRITTEN = 1000000
ROUNDS = 3
DIR = scratch()
LTTNG = {"LTTNG_HOME": str(DIR)}


def measure(program, way, threads=1, recorded=False):
    """The best, the mean, and how many markers were lost."""
    recorder = [PERF, "record", "-N", "-B", "--markers", "-o", DIR / "perf.data", "--"]
    result = run(*recorder * recorded, program, way, threads, env=LTTNG)
    kept = WRITTEN * threads
    if recorded:
        stats = perf("report", "--stats", "-i", DIR / "perf.data").stdout
        kept = sum(map(int, re.findall(r"marker stats:\n +SAMPLE events: +(\d+)", stats)))
        if not kept:
            sys.exit(f"{way}: nothing was recorded\n{result.stderr}")
    return *map(float, result.stdout.split()), WRITTEN * threads - kept


@contextlib.contextmanager
def lttng_session():
    """A snapshot session, which overwrites and so never takes the cheap way of dropping."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet", "--sig-parent"],
                          env=environment(LTTNG)) as daemon:
        try:
            if not signal.sigtimedwait([signal.SIGUSR1], 20):
                sys.exit("lttng-sessiond did not start: stop the one that is running")
            for command in (f"create speed --snapshot --output={DIR}", "enable-event -u speed:text",
                            "add-context -u -t vpid -t vtid", "start"):
                run("lttng", "--no-sessiond", *command.split(), env=LTTNG)
            yield
        finally:
            daemon.terminate()


def verdict(name, ratio, target):
    print(f"{name}: {ratio:.2f}x (target {target}x: {'met' if ratio <= target else 'MISSED'})")


def main():
    ours = compile_c("marker_speed", DIR)
    theirs = compile_c("marker_speed", scratch(), "-DLTTNG", "-I", PROGRAMS, "-llttng-ust")
    ways = {
        "marker, nobody listening": (ours, "marker"),
        "marker": (ours, "marker", 1, True),
        "marker, from two threads": (ours, "marker", 2, True),
        "counter": (ours, "counter", 1, True),
        "half a span (begin or end)": (ours, "span", 1, True),
        "clock_gettime()": (ours, "clock_gettime"),
        "getppid()": (ours, "getppid"),
        "LTTng-UST event": (theirs, "lttng"),
    }
    # They take turns, as a virtual machine's speed changes from second to second.
    with lttng_session():
        rounds = [{name: measure(*way) for name, way in ways.items()} for _ in range(ROUNDS)]
    cost = {}
    for name in ways:
        best, mean, lost = zip(*(each[name] for each in rounds))
        cost[name] = min(best), min(mean), sum(lost)

    print(f"Nanoseconds for one call with 20 bytes, on Linux {os.uname().release}")
    print(f"  {'':28} {'best':>7} {'mean':>7}")
    for name, (best, mean, _) in cost.items():
        print(f"  {name:28} {best:7.1f} {mean:7.1f}")
    lost = sum(row[2] for row in cost.values())
    print(f"Lost at a million markers a second: {lost} (target 0: {'MISSED' if lost else 'met'})")
    marker, clock = cost["marker"][0], cost["clock_gettime()"][0]
    span = 2 * cost["half a span (begin or end)"][0]
    print(f"A span takes {span:.0f} ns: {2 * clock:.0f} to read the clock twice, and"
          f" {span - 2 * clock:.0f} to number it and write its two texts.\n"
          "Tracy's zone reads the bare cycle counter and stores a pointer to its name.")
    verdict("Against LTTng-UST", marker / cost["LTTng-UST event"][0], 0.5)
    verdict("Against clock_gettime()", marker / clock, 1.5)
    verdict("Two threads against one", cost["marker, from two threads"][0] / marker, 1.1)


if __name__ == "__main__":
    main()

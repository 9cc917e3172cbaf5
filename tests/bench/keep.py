#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""What --keep-slow costs a server of 5,000 requests a second with one wait each, on the host.

usage: keep.py [MINUTES]    how long to watch its memory (1)
"""
import re
import resource
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import PERF, compile_c, environment, run, scratch  # noqa: E402

DIR = scratch()
RATE, SECONDS, ROUNDS = 5000, 4, 5
RECORD = [PERF, "record", "-N", "-o", DIR / "perf.data"]
WAYS = {
    "alone": [],
    "plain recording": RECORD + ["--tod", "--markers", "--waits", "-F", "499", "--"],
    "--keep-slow": RECORD + ["--keep-slow", "1s", "--"],
}


def cpu_seconds(*command):
    """Of the program and its recorder together, and of the recorder alone."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    program = float(run(*command, "cpu=1").stdout)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    both = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return both, both - program


def cost(server):
    """The medians of those two, less what it takes to start and stop."""
    found = {name: [] for name in WAYS}
    for _ in range(ROUNDS):
        for name, way in WAYS.items():
            whole = cpu_seconds(*way, server, f"pace={RATE * SECONDS}")
            idle = cpu_seconds(*way, server, "pace=1")
            found[name].append([a - b for a, b in zip(whole, idle)])
    return [{name: statistics.median(each[part] for each in found[name]) for name in WAYS}
            for part in (0, 1)]


def watch(server, minutes):
    """The recorder's own memory in kB and the output's size, after a tenth of the time and all."""
    def look():
        status = Path(f"/proc/{perf.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s+(\d+)", status)[1]), (DIR / "perf.data").stat().st_size

    with subprocess.Popen([*WAYS["--keep-slow"], server, f"churn={RATE * 120 * minutes}"],
                          env=environment(), stderr=subprocess.DEVNULL) as perf:
        try:
            time.sleep(6 * minutes)
            early = look()
            time.sleep(54 * minutes)
            return early, look()
        finally:
            perf.send_signal(signal.SIGINT)


def main():
    minutes = int(sys.argv[1]) if sys.argv[1:] else 1
    server = compile_c("keep-server", DIR)
    cpu, recorder = cost(server)
    added = {name: cpu[name] - cpu["alone"] for name in WAYS}
    print(f"CPU time for {RATE * SECONDS} requests in {SECONDS} s; "
          f"the program alone takes {cpu['alone']:.2f} s")
    for name in list(WAYS)[1:]:
        print(f"  {name:16} adds {added[name] / RATE / SECONDS * 1e6:5.1f} us a request, "
              f"{added[name] / cpu['alone']:.1%} of the program's; "
              f"perf itself takes {recorder[name] / RATE / SECONDS * 1e6:.2f} us")
    if min(added["--keep-slow"], added["plain recording"]) <= 0:
        sys.exit("The machine is too busy for this: a recording seemed to cost nothing.")
    ratio = added["--keep-slow"] / added["plain recording"]
    print(f"--keep-slow: {ratio:.2f}x a plain recording "
          f"(target 1.10x: {'met' if ratio <= 1.1 else 'MISSED'})")

    (early_kb, early_size), (late_kb, late_size) = watch(server, minutes)
    print(f"With 100 new processes and threads a second: {early_kb} kB after {6 * minutes} s, "
          f"{late_kb} kB after {60 * minutes} s; {late_size - early_size} bytes written")


if __name__ == "__main__":
    main()

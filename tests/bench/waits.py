#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""What a wait costs to record, in the program's CPU time, and to report, in instructions."""
import argparse
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import harness  # noqa: E402
from spans import instructions, show  # noqa: E402

PEER = "-e", "sched:sched_switch", "-e", "sched:sched_waking"
PROFILE = "-e", "task-clock"


def record(program, nr, *options):
    """The nanoseconds and the bytes that a wait takes, and the recording."""
    path = program.parent / "perf.data"
    out = harness.perf("record", "-qN", "-m32M", *options, "-o", path, program, nr).stdout
    return int(out), path.stat().st_size / nr, path


def compare_recording(program, nr, call_graph):
    rivals = {"nothing": ("-e", "dummy"), "the two tracepoints": (call_graph, *PEER),
              "those and a profile": (call_graph, *PROFILE, *PEER),
              "--waits": (call_graph, *PROFILE, "--waits")}
    rounds = [[record(program, nr, *options)[:2] for options in rivals.values()]
              for _ in range(5)]
    (bare, _), peer, both, ours = map(min, zip(*rounds))
    print(f"A wait takes {bare} ns. With {call_graph}, recording adds:")
    for name, (ns, size) in zip(list(rivals)[1:], (peer, both, ours)):
        print(f"  {name}: {ns - bare} ns and {size:.0f} bytes")
    show("against the tracepoints", (ours[0] - bare) / (peer[0] - bare), 1)
    show("against those and a profile", (ours[0] - bare) / (both[0] - bare), 1)


def compare_reports(program, nr):
    tenth = instructions(record(program, nr // 10, "--markers", "--waits")[2], "--slowest", "1")
    path = record(program, nr, "--markers", "--waits")[2]
    plain, slowest = instructions(path), instructions(path, "--slowest", "1")
    print(f"perf report on {nr:,} waits: plain {plain:,} instructions, --slowest {slowest:,}")
    show("--slowest against plain", slowest / plain, 1.5)
    show("--spans against plain", instructions(path, "--spans") / plain, 1.5)
    show("against a tenth of the waits", slowest / tenth, 11)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waits", type=int, default=100000)
    args = parser.parse_args()
    if os.geteuid():
        print("Skipped: the scheduler's tracepoints need root.")
        return

    program = harness.compile_c("ping-pong", harness.scratch())
    compare_recording(program, args.waits, "-g")
    compare_recording(program, args.waits // 20, "--call-graph=dwarf")
    compare_reports(program, args.waits)


if __name__ == "__main__":
    main()

#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Guest instructions for one marker, beside user_events and trace_marker in the same boot."""
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import compile_c, guest, perf, scratch  # noqa: E402

CALLS = ["perf_marker", "perf_marker_begin", "perf_marker_end", "perf_marker_counter",
         "perf_markerf"]
MARKERS = "--markers -e dummy"

# Name: (the way for marker_cost, the options of the recorder or None for no recorder)
RUNS = {
    **{f"{way}, nobody listening": (way, None) for way in CALLS + ["user_events"]},
    "getppid": ("getppid", None),
    "trace_marker": ("trace_marker", None),
    "user_events into perf": ("user_events", "-e user_events:marker"),
    **{f"{way}, recorded": (way, MARKERS) for way in CALLS + ["write"]},
    "perf_marker, recorded with --tod": ("perf_marker", MARKERS + " --tod"),
    "perf_marker, with -e marker": ("perf_marker", "-e marker"),
    "perf_marker, with -e marker -g": ("perf_marker", "-e marker -g"),
}
WRITTEN = 4000


def measure():
    directory = scratch()
    compile_c("marker_cost", directory)
    script = "echo 1 >/sys/kernel/tracing/tracing_on\n"
    for n, (way, options) in enumerate(RUNS.values()):
        if options:
            script += f"perf record -q -N -B -m 1024 -o /tmp/{n}.data {options} -- "
        script += f"./marker_cost {way}\n"
    output = guest(script + "cp /tmp/*.data .", "--icount", cwd=directory).stdout

    # A sample that was dropped would be cheaper than one that was recorded.
    for n, (name, (_, options)) in enumerate(RUNS.items()):
        if options:
            samples = perf("script", "-i", directory / f"{n}.data", "-F", "tid").stdout.split()
            if len(samples) != WRITTEN:
                sys.exit(f"{name}: {len(samples)} of {WRITTEN} were recorded")
    return dict(zip(RUNS, map(int, output.split())))


def main():
    cost = measure()
    print("Guest instructions for one call with 20 bytes of text")
    for name, instructions in cost.items():
        print(f"  {name:40} {instructions:6}")

    ours = cost["perf_marker, recorded"]
    ratio = ours / cost["user_events into perf"]
    idle = max(cost[f"{way}, nobody listening"] for way in CALLS)
    print(f"Recorded: {ratio:.2f}x user_events into perf "
          f"(target 0.60x: {'met' if ratio <= 0.6 else 'MISSED'}), "
          f"{ours / cost['trace_marker']:.2f}x trace_marker")
    print(f"Nobody listening: {idle} at most (target 10: {'met' if idle <= 10 else 'MISSED'})")


if __name__ == "__main__":
    main()

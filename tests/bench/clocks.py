#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What wall time costs to print and to record, in instructions, beside unpatched perf and Linux."""
import re
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "suites")]
import harness  # noqa: E402
from clock_checks import SECOND, anchors, pair_times  # noqa: E402
from harness import PERF, STOCK_PERF  # noqa: E402

SAMPLES = 20000
RECORD = "record -q -B -N -e page-faults:u -c 1"


def show(label, value, peer, target=None):
    ratio = value / peer
    verdict = f"  target {target}x: {'met' if ratio <= target else 'MISSED'}" if target else ""
    print(f"  {label:58}{value:>13,} /{peer:>13,} = {ratio:6.4f}x{verdict}")


def valgrind(tool, perf, data, field):
    out = data.with_suffix(f".{tool}")
    harness.run("valgrind", f"--tool={tool}", f"--{tool}-out-file={out}", perf, "script", "-f",
                "-i", data, "-F", field, stdout=subprocess.DEVNULL)
    return out.read_text()


def instructions(perf, data, field):
    return int(re.search(r"^summary: (\d+)", valgrind("callgrind", perf, data, field), re.M)[1])


def peak_heap(data, field):
    return max(map(int, re.findall(r"mem_heap_B=(\d+)", valgrind("massif", PERF, data, field))))


def printing(where):
    # A small ring buffer gives both recordings rounds of the same size.
    harness.guest(f"""
        perf {RECORD} -m 32 --tod -o small.data -- ./fault_loop {SAMPLES}
        perf {RECORD} -m 32 --tod -o large.data -- ./fault_loop {10 * SAMPLES}
    """, "--icount", cwd=where)
    small, large = where / "small.data", where / "large.data"
    tod, large_tod = instructions(PERF, small, "tod"), instructions(PERF, large, "tod")
    stock_time = instructions(STOCK_PERF, large, "time")

    print(f"perf script on {10 * SAMPLES:,} samples (callgrind instructions, massif bytes)")
    show("stock -F tod / stock -F time", instructions(STOCK_PERF, large, "tod"), stock_time)
    show("-F tod / -F time", large_tod, instructions(PERF, large, "time"), 1.03)
    show("-F tod / stock -F time", large_tod, stock_time, 1.03)
    show("-F tod / the same on a tenth of the samples", large_tod, tod, 10.5)
    show("its peak heap / the same on a tenth", peak_heap(large, "tod"), peak_heap(small, "tod"))


def sample_costs(where, kernel, *recorders):
    """The instructions that each recorder adds to a page fault."""
    script = "./fault_loop 2000\n" + "".join(
        f"{perf} {RECORD} {options} -o /tmp/perf.data -- ./fault_loop 2000\n"
        for perf, options in recorders)
    output = harness.guest(script, "--icount", "--kernel", kernel, cwd=where).stdout
    alone, *recorded = map(int, output.split())
    return [cost - alone for cost in recorded]


def sampling(where):
    base, base_clockid = sample_costs(where, "base", (STOCK_PERF, ""), (STOCK_PERF, "-k mono"))
    off, tod, clock = sample_costs(where, "default",
                                   (PERF, ""), (PERF, "--tod"), (PERF, "--sample-clock"))

    print("One page-fault sample (guest instructions under --icount) / on unpatched Linux")
    show("our options off", off, base, 1.01)
    show("unpatched, -k monotonic", base_clockid, base)
    show(f"--tod ({tod - off:+} instructions)", tod, base)
    show(f"--sample-clock ({clock - off:+} instructions)", clock, base)


def seconds(data):
    times = list(pair_times(data, 4))
    return (times[-1] - times[0]) / SECOND


def sizes(where):
    # Without --icount a busy host starves the guest of its 4 kHz; with it, waiting for
    # the host's files passes as idle time. So the busy recording stays in the guest's RAM.
    harness.guest("""
        record='perf record -q -B -N -e cpu-clock --clock-correlate'
        $record -o idle.data -- sleep 10
        cp fault_loop /tmp
        $record -o /tmp/busy.data -- /tmp/fault_loop 400000
        cp /tmp/busy.data .
    """, "--icount", cwd=where)
    idle, busy = where / "idle.data", where / "busy.data"

    print("Anchors of --clock-correlate (bytes)")
    show(f"in {seconds(busy):.1f} s at 4 kHz / the whole file", sum(map(len, anchors(busy))),
         busy.stat().st_size, 0.01)
    show(f"each second, over {seconds(idle):.1f} s idle / 1 KB",
         round(sum(map(len, anchors(idle))) / seconds(idle)), 1000, 1)


def main():
    where = harness.scratch()
    harness.compile_c("fault_loop", where, "-static")
    printing(where)
    sampling(where)
    sizes(where)


if __name__ == "__main__":
    main()

#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""perf latency, hwlatdetect and rtla hwnoise on the same faults, on CPU 0 at their default duty."""
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import faults  # noqa: E402
import harness  # noqa: E402
import latency  # noqa: E402

STALL_US = 200_000
LONG_US = 150_000
TRACING = "/sys/kernel/tracing"


def read_ours(text):
    row = re.search(r"(?m)^ +0 .* (\S+%) .* (\d+) +(\d+) +(\d+) +\S+$", text)
    longest = re.search(r"Max Latency: (\d+)", text)
    return {"coverage": row[1], "gaps": row[2], "nmis": row[3], "smis": row[4],
            "longest": longest and longest[1]}


def read_hwlatdetect(text):
    longest = re.search(r"Max Latency: (\d+)", text)
    smis = re.search(r"(\d+) SMIs occured on cpu 0", text)
    return {"gaps": re.search(r"exceeding threshold: (\d+)", text)[1],
            "longest": longest and longest[1], "smis": smis and smis[1]}


def read_hwnoise(text):
    *_, longest, gaps, nmis = re.findall(r"(?m)^.* 0 #\d+ .*$", text)[-1].split()
    return {"gaps": gaps, "longest": int(longest), "nmis": nmis}


# The command for a threshold in microseconds, the test that it has begun, and its reader
TOOLS = {
    "perf latency": ("perf latency --duration=1h -C 0 --threshold={}", "[ -s $name.out ]",
                     read_ours),
    "hwlatdetect": ("hwlatdetect --duration=1h --cpu-list=0 --threshold={}",
                    f"grep -q hwlat {TRACING}/current_tracer && grep -q 1 {TRACING}/tracing_on",
                    read_hwlatdetect),
    "rtla hwnoise": (f"{harness.BUILD}/stock/rtla hwnoise -q -c 0 -T {{}}",
                     f"grep -qs osnoise {TRACING}/instances/*/current_tracer", read_hwnoise),
}


def stalls(count, period, delay=0.0):
    return lambda machine: faults.repeat(lambda: machine.stall(STALL_US / 1e6), count, period,
                                         delay)


# The threshold, what the host does, what the guest does, and the figure to show
FAULTS = {
    "12 stalls, 1 s apart": (LONG_US, stalls(12, 1), "cue $name", "gaps"),
    "the same, 0.5 s later": (LONG_US, stalls(12, 1, 0.5), "cue $name", "gaps"),
    "10 NMIs": (10, lambda machine: faults.repeat(machine.nmi, 10, 0.23), "cue $name", "nmis"),
    "20 SMIs": (10, None, "taskset -c 1 ./latency_smi 20 113 >/dev/null", "smis"),
}


def main():
    directory = harness.scratch()
    harness.compile_c("latency_smi", directory)
    script, cues = "", {}
    for row, (threshold, host, guest, _) in enumerate(FAULTS.values()):
        for column, (command, begun, _) in enumerate(TOOLS.values()):
            cues[f"case{row}{column}"] = host
            script += f"""
                name=case{row}{column}
                echo 0 >{TRACING}/tracing_thresh
                env --default-signal=INT {command.format(threshold)} >$name.out &
                echo $! >$name.pid
                until {begun}; do kill -0 $!; sleep 0.1; done
                {guest}
                sleep 1
                finish $name INT"""
    faults.inject(latency.script(directory, script), cues, *faults.INTEL, "--timeout", 900,
                  cwd=directory)

    def result(row, column):
        name = directory / f"case{row}{column}"
        return {**list(TOOLS.values())[column][2](name.with_suffix(".out").read_text()),
                "status": name.with_suffix(".status").read_text().strip()}

    def show(label, row, key):
        cells = (result(row, column).get(key) or "not shown" for column in range(len(TOOLS)))
        print(f"  {label:26}" + "".join(f"{cell:>14}" for cell in cells))

    print(f"Faults reported; each stall is {STALL_US} us")
    print(" " * 28 + "".join(f"{tool:>14}" for tool in TOOLS))
    for row, (label, (*_, key)) in enumerate(FAULTS.items()):
        show(label, row, key)
    show("longest stall, in us", 1, "longest")
    show("exit status on those", 1, "status")
    show("coverage on those", 1, "coverage")


if __name__ == "__main__":
    main()

#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""perf latency --os, rtla osnoise and oslat on the same faults, on a kernel without our options."""
import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import faults  # noqa: E402
import harness  # noqa: E402
import latency  # noqa: E402

RTLA = harness.BUILD / "stock/rtla"


def read_ours(text):
    report = json.loads(text)
    top, threshold = report["sources"][0], report["settings"]["threshold_ns"]
    return {"share": f"{100 * top['total_ns'] / report['cpus'][0]['measured_ns']:.1f}%",
            "longest": report["max_ns"] // 1000, "source": top["name"],
            "hardware": sum(part["kind"] == "hardware" and part["duration_ns"] > threshold
                            for gap in report["gaps"] for part in gap["parts"])}


def read_osnoise(text):
    row = re.findall(r"(?m)^.* 0 #\d+ .*$", text)[-1].split()
    runtime, noise, _, _, longest, hardware, *_ = row[-10:]
    return {"share": f"{100 * int(noise) / int(runtime):.1f}%", "longest": int(longest),
            "hardware": hardware}


def read_oslat(text):
    return {"longest": re.search(r"Maximum:\s+(\d+)", text)[1]}


def tools(directory, seconds, width_us, window_us, threshold_us):
    """Each one's command and reader. oslat never rests."""
    return {
        "perf latency": (f"perf latency --os --json -C 0 --duration={seconds} --width={width_us} "
                         f"--window={window_us} --threshold={threshold_us}", read_ours),
        "rtla osnoise": (f"{RTLA} osnoise top -q -c 0 -d {seconds}s -r {width_us} -p {window_us} "
                         f"-T {threshold_us}", read_osnoise),
        "oslat": (f"{latency.oslat(directory)} -q -c 0 -D {seconds}", read_oslat),
    }


def show(directory, fault, title, readers, rows):
    found = [{**read((directory / f"{fault}{i}.out").read_text()),
              "status": (directory / f"{fault}{i}.status").read_text().strip()}
             for i, (_, read) in enumerate(readers.values())]
    print(f"{title}\n{'':26}" + "".join(f"{tool:>15}" for tool in readers))
    for label, key in rows:
        print(f"  {label:24}" + "".join(f"{tool.get(key, 'not shown'):>15}" for tool in found))


ROWS = (("share of the time", "share"), ("longest, in us", "longest"), ("largest source", "source"),
        ("gaps called hardware", "hardware"), ("exit status", "status"))


def kernel_noise():
    """An instruction takes 2 ns, so that the host cannot be felt and oslat's seconds are short."""
    directory = harness.scratch()
    peers = tools(directory, 1, 70000, 250000, 5)
    harness.compile_c("latency_noise", directory)
    # The kernel counts samples per tick, and would throttle the storm while the tick is off.
    script = "echo 100000000 >/proc/sys/kernel/perf_event_max_sample_rate\n"
    script += "".join(f"under {fault} try {fault}{i} {command}\n" for fault in ("storm", "thread")
                      for i, (command, _) in enumerate(peers.values()))
    harness.guest(latency.script(directory, script), *latency.UNPATCHED, "--cpus", 1,
                  "--qemu-arg=-icount", "--qemu-arg=shift=1,sleep=off", cwd=directory)

    share = float((directory / "storm.truth").read_text())
    show(directory, "storm", f"A storm of timer interrupts that takes {100 * share:.1f}%", peers,
         ROWS)
    times = list(map(int, (directory / "thread.truth").read_text().split()[1:]))
    share = (sum(times[1::2]) - sum(times[::2])) / (times[-1] - times[0])
    show(directory, "thread", f"A SCHED_DEADLINE thread that takes {100 * share:.1f}%, 2 ms a time",
         peers, ROWS)


def stalls():
    directory = harness.scratch()
    peers = tools(directory, 6, 90000, 100000, 150000)
    script = "".join(f"try stall{i} {command} &\nsleep 2\ncue stall{i}\nwait\n"
                     for i, (command, _) in enumerate(peers.values()))
    cues = {f"stall{i}": lambda machine: faults.repeat(lambda: machine.stall(0.2), 5, 0.43)
            for i in range(len(peers))}
    faults.inject(latency.script(directory, script), cues, *latency.UNPATCHED, cwd=directory)
    show(directory, "stall", "5 stalls of 200,000 us from outside", peers, ROWS[1:2] + ROWS[3:])


if __name__ == "__main__":
    kernel_noise()
    stalls()

#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""perf latency: instructions between two counter reads, and memory against duration."""
import json
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import faults  # noqa: E402
import harness  # noqa: E402
import latency  # noqa: E402

RTLA = harness.BUILD / "stock/rtla"
LOOPS = {"irqs-off": "perf latency, irqs-off", "traced": "perf latency, traced",
         "tracer": "hwlat tracer", "hwnoise": "rtla hwnoise", "osnoise": "rtla osnoise",
         "oslat": "oslat"}
READS = 5
COUNTER_OPCODES = ("0f31", "0f01f9")  # rdtsc, rdtscp
RIP = slice(16 * 16, 17 * 16)


class Stepper:
    """Single-steps the guest through QEMU's gdb stub."""

    def __init__(self, stream):
        self.stream = stream
        self.is_read = {}
        self.reply()  # connecting stops the guest

    def reply(self):
        packet = b""
        while (byte := self.stream.read(1)) != b"#":
            if not byte:
                raise EOFError("QEMU closed its gdb socket")
            packet += byte
        self.stream.read(2)
        return packet.rpartition(b"$")[2].decode()

    def ask(self, command):
        self.stream.write(f"+${command}#{sum(command.encode()) % 256:02x}".encode())
        self.stream.flush()
        return self.reply()

    def step_to_read(self):
        """How many instructions until the next counter read, or None if it is far."""
        for steps in range(1, 200):
            self.ask("s")
            rip = int.from_bytes(bytes.fromhex(self.ask("g")[RIP]), "little")
            if rip not in self.is_read:
                self.is_read[rip] = self.ask(f"m{rip:x},3").startswith(COUNTER_OPCODES)
            if self.is_read[rip]:
                return steps
        return None


def distances(machine):
    """Stop the guest until it is caught in a loop, and step from read to read."""
    for _ in range(50):
        time.sleep(0.3)
        with machine.connect("gdb") as connection, connection.makefile("rwb") as stream:
            stepper, steps = Stepper(stream), []
            while len(steps) < READS and None not in steps:
                steps.append(stepper.step_to_read())
            stepper.ask("D")
        if None not in steps and steps[1:3] == steps[3:5]:
            return steps[1:3]
    raise RuntimeError("the guest was never caught in the loop")


def instructions():
    directory = harness.scratch()
    script = latency.script(directory, f"""
        try irqs-off.mean perf latency --duration=50ms --json
        try traced.mean perf latency --duration=50ms --json --os
        cued irqs-off {latency.HIGHEST_DUTY}
        cued traced --os {latency.HIGHEST_DUTY}

        cd /sys/kernel/tracing
        echo 90000 >hwlat_detector/width
        echo 100000 >hwlat_detector/window
        echo hwlat >current_tracer
        cd "$OLDPWD"
        cue tracer
        echo nop >/sys/kernel/tracing/current_tracer

        for tool in hwnoise osnoise; do
            env --default-signal=INT {RTLA} $tool -q -p 100000 -r 90000 >/dev/null &
            until grep -qs osnoise /sys/kernel/tracing/instances/*/current_tracer; do
                sleep 0.1
            done
            cue $tool
            kill -INT $!
            wait
        done
        {latency.oslat(directory)} -q -c 0 -D 1h &
        cue oslat
        """)
    found = faults.inject(script, dict.fromkeys(LOOPS, distances), "--icount", "--qemu-arg=-gdb",
                          "--qemu-arg=unix:gdb,server=on,wait=off", cwd=directory)

    print("Instructions between two counter reads, single-stepped")
    for name, label in LOOPS.items():
        first, second = found[name]
        print(f"  {label:24} {(first + second) / 2:5.1f}  ({first} and {second} in turn)")
    for name in "irqs-off", "traced":
        cpu, = json.loads((directory / f"{name}.mean.out").read_text())["cpus"]
        print(f"  {name}, by its own count under --icount, over {cpu['loops']} intervals: "
              f"shortest {cpu['min_ns']}, mean {cpu['mean_ns']}")


def memory():
    directory = harness.scratch()
    out = harness.guest("""
        perf latency record -o /dev/null --duration=1h --threshold=1ns --width=200 --window=2ms \\
            --json >report.json &
        for pause in 5 10 30; do
            sleep $pause
            awk '/^VmHWM/ {print $2}' /proc/$!/status
        done
        kill -INT $!
        wait $! || [ $? = 2 ]
        """, cwd=directory).stdout
    report = json.loads((directory / "report.json").read_text())
    print("Peak memory of one recording in which every interval is a gap")
    for seconds, kilobytes in zip((5, 15, 45), out.split()):
        print(f"  after {seconds:2} s  {kilobytes} kB")
    described = sum(cpu["gaps"] - cpu["gaps_overflowed"] for cpu in report["cpus"])
    print(f"  {sum(cpu['windows'] for cpu in report['cpus'])} windows, {described} gaps analysed, "
          f"{len(report['gaps'])} listed")


if __name__ == "__main__":
    instructions()
    memory()

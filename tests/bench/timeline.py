#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""What perf timeline takes to merge two logs, beside sort -m on the same files."""
import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import PERF, run, scratch  # noqa: E402

START = 1798197318
ROUNDS = 3


def write_logs(directory, megabytes):
    """Two logs whose lines take turns, 2,000 a second."""
    paths = [directory / f"{name}-{megabytes}.log" for name in ("web", "db")]
    for turn, path in enumerate(paths):
        second = "".join(
            f"@.{n * 1000 + turn * 500 + n % 97:06}Z INFO worker-{n % 8} GET /api/items/{n * 7919} "
            f"status=200 bytes={n * 31 % 9000} took={n % 40}.{n % 10}ms\n" for n in range(1000))
        with open(path, "w") as log:
            now = START
            while log.tell() < megabytes * 10**6 / 2:
                log.write(second.replace("@", time.strftime("%FT%T", time.gmtime(now))))
                now += 1
    return paths


def measure(*argv):
    """CPU seconds and peak resident megabytes. The output goes to /dev/null."""
    with open("/dev/null", "w") as null:
        result = run("/usr/bin/time", "-f", "%U %S %M", *argv, stdout=null, env={"LC_ALL": "C"})
    user, system, kilobytes = map(float, result.stderr.split()[-3:])
    return user + system, kilobytes * 1024 / 10**6


def least(*commands):
    """The least time and the most memory of each command, which take turns."""
    rounds = [[measure(*command) for command in commands] for _ in range(ROUNDS)]
    return [(min(seconds for seconds, _ in runs), max(size for _, size in runs))
            for runs in zip(*rounds)]


def timeline(paths, *more):
    return [PERF, "timeline", "--log", paths[0], "--log", paths[1], *more]


def report(what, value, unit, target):
    verdict = "met" if value <= target else "MISSED"
    print(f"  {what:44} {value:7.2f}{unit:3}  target {target}{unit}: {verdict}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="of both logs together")
    megabytes = parser.parse_args().megabytes

    directory = scratch()
    small, large = write_logs(directory, megabytes // 10), write_logs(directory, megabytes)
    (sort_s, sort_mb), (large_s, large_mb), (small_s, small_mb) = least(
        ["sort", "-m", *large], timeline(large), timeline(small))

    print(f"perf timeline: CPU time, the least of {ROUNDS} runs")
    print(f"  sort -m, {megabytes} MB: {sort_s:.2f} s, {sort_mb:.1f} MB")
    print(f"  text, {megabytes} MB: {large_s:.2f} s, {large_mb:.1f} MB")
    print(f"  text, {megabytes // 10} MB: {small_s:.2f} s, {small_mb:.1f} MB")
    for name in ("trace-json", "svg"):
        seconds, size = measure(*timeline(small, "--format", name))
        print(f"  {name}, {megabytes // 10} MB: {seconds:.2f} s, {size:.1f} MB")
    report("memory", large_mb, " MB", 64)
    report("time against sort -m", large_s / sort_s, "x", 2)
    report("time against a tenth of the input", large_s / small_s, "x", 11)


if __name__ == "__main__":
    main()

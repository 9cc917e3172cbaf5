#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""What perf timeline takes to merge two logs, beside sort -m on the same files."""
import argparse
import resource
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import PERF, run, scratch  # noqa: E402

START = 1798197318
ROUNDS = 3
KINDS = {
    "iso8601": ("%FT%T", "@.{us:06}Z INFO worker-1 GET /api/items/{item} status=200 "
                "bytes={size} took={ms}ms\n"),
    "nginx": ("%d/%b/%Y:%T", '192.0.2.7 - - [@ +0000] "GET /api/items/{item} HTTP/1.1" 200 '
              '{size} "-" "curl/7.88.1"\n'),
    "json": ("%FT%T", '{{"level":"info","time":"@.{us:06}Z","path":"/api/items/{item}",'
             '"bytes":{size},"took_ms":{ms}}}\n'),
}


def write_logs(directory, kind, megabytes):
    """Two logs whose lines take turns, 2,000 a second."""
    stamp, line = KINDS[kind]
    paths = [directory / f"{kind}-{megabytes}-{turn}.log" for turn in range(2)]
    for turn, path in enumerate(paths):
        second = "".join(line.format(us=n * 1000 + turn * 500 + n % 97, item=n * 7919,
                                     size=n * 31 % 9000, ms=n % 400 / 10) for n in range(1000))
        with open(path, "w") as log:
            now = START
            while log.tell() < megabytes * 10**6 / 2:
                log.write(second.replace("@", time.strftime(stamp, time.gmtime(now))))
                now += 1
    return paths


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(*argv):
    """CPU seconds and peak resident megabytes. The output goes to /dev/null."""
    before = cpu_seconds()
    with open("/dev/null", "w") as null:
        # A child of ours would start out with this interpreter's peak.
        result = run("/usr/bin/time", "-f", "%M", *argv, stdout=null, env={"LC_ALL": "C"})
    return cpu_seconds() - before, int(result.stderr.split()[-1]) * 1024 / 10**6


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
    small, large = (write_logs(directory, "iso8601", size) for size in (megabytes // 10, megabytes))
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

    for kind in ("nginx", "json"):
        paths = write_logs(directory, kind, megabytes // 5)
        (sort_s, _), (seconds, _) = least(["sort", "-m", *paths], timeline(paths))
        report(f"time against sort -m, {kind}, {megabytes // 5} MB", seconds / sort_s, "x", 2)


if __name__ == "__main__":
    main()

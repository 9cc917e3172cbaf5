#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""What `perf report --sort span` costs beside a plain report, in instructions."""
import argparse
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import harness  # noqa: E402
from span_recording import US, Program, Recording  # noqa: E402

FUNCTIONS = ["parse", "query", "render"]
SPANS_PER_SAMPLE = 10
NAMINGS = {"16 names": lambda i: f"GET /page/{i % 16}", "a name each": "request {}".format}


def write(directory, program, nr_spans, name):
    """Few samples, so that nearly all of the work is on the markers."""
    recording = Recording(program)
    for i in range(nr_spans):
        begin, tid = i * 100 * US, 101 + i % 4
        recording.span(begin, begin + 350 * US, tid, name(i))
        if i % SPANS_PER_SAMPLE == 0:
            recording.sample(begin + 50 * US, tid, FUNCTIONS[i % 3])
    return recording.save(directory / "perf.data")


def write_open_spans(directory, program, nr_spans):
    """All are open while two children are forked, and each brings a switch."""
    recording = Recording(program, switches=True)
    for i in range(nr_spans):
        recording.marker(1 + i, 100, f"S|100|job|{i}")
        recording.away((nr_spans + 2 * i) * US, (nr_spans + 2 * i + 1) * US, 100)
        recording.marker(4 * nr_spans * US + i, 100, f"F|100|job|{i}")
    for child in 200, 300:
        recording.fork(nr_spans + child, child, 100)
    return recording.save(directory / "perf.data")


def instructions(path, *argv):
    result = harness.run("valgrind", "--tool=cachegrind", "--cache-sim=no",
                         "--cachegrind-out-file=/dev/null", harness.PERF, "report", "--stdio",
                         "-i", path, *argv)
    return int(re.search(r"I +refs: +([\d,]+)", result.stderr)[1].replace(",", ""))


def show(what, ratio, target):
    verdict = "" if ratio <= target else " MISSED"
    print(f"  {what}: {ratio:.2f}x (target: at most {target}x){verdict}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=1000000)
    nr = parser.parse_args().spans
    directory = harness.scratch()
    program = Program(directory, *FUNCTIONS)

    for title, name in NAMINGS.items():
        tenth = instructions(write(directory, program, nr // 10, name), "--sort", "span")
        path = write(directory, program, nr, name)
        plain, by_span = instructions(path), instructions(path, "--sort", "span")
        print(f"perf report on {nr:,} spans, {title}: plain {plain:,} instructions, "
              f"--sort span {by_span:,}")
        show("--sort span against plain", by_span / plain, 1.5)
        show("against a tenth of the spans", by_span / tenth, 11)

    # With a name each, the report has a row for each sample; a plain one has three.
    show("the same with --span-fold against plain",
         instructions(path, "--sort", "span", "--span-fold") / plain, 1.5)

    few, many = (instructions(write_open_spans(directory, program, count), "--spans")
                 for count in (2000, 20000))
    show("--spans on 20,000 open async spans with forks, against 2,000", many / few, 11)


if __name__ == "__main__":
    main()

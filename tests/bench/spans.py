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


if __name__ == "__main__":
    main()

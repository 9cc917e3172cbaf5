# SPDX-License-Identifier: GPL-2.0
"""What the suites about recordings share."""
import collections
import re
import struct

from harness import Case, PERF, run

# `try NAME COMMAND...` in a guest script keeps the exit status and the messages.
TRY = """
try() { name=$1; shift; "$@" >"$name.out" 2>"$name.err" && echo 0 >"$name.status" ||
        echo $? >"$name.status"; }
record() { perf --buildid-dir "$PWD/cache" record --no-bpf-event -e cpu-clock -F 997 "$@"; }
uncached() { record -N "$@"; }
"""

Layout = collections.namedtuple("Layout", "start records features end")


def layouts(data):
    """Where each run of a recording, given as bytes, has its parts."""
    runs, start = [], 0
    while True:
        offset, size, link = struct.unpack_from("<QQQ", data, start + 40)
        runs.append(Layout(start, offset, offset + size, link or len(data)))
        if not link:
            return runs
        start = (link + 4095) // 4096 * 4096


def record_offsets(data, layout):
    """The offset, type and size of each record of a run."""
    offset = layout.records
    while offset < layout.features:
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        yield offset, kind, size
        offset += size


class RecordingCase(Case):
    """Reads the files in `dir`, with the build-ID cache that the guest left there."""

    @classmethod
    def tool(cls, *argv, perf=PERF, **options):
        return run(perf, "--buildid-dir", cls.dir / "cache", *argv, cwd=cls.dir, **options)

    @classmethod
    def lines(cls, name, fields, *argv, **options):
        """What perf script prints for each sample."""
        out = cls.tool("script", "-f", "-i", name, "-G", "--ns", "-F", fields, *argv, **options)
        return [" ".join(line.split()) for line in out.stdout.splitlines()
                if not line.startswith("#")]

    @classmethod
    def profile(cls, name, sort, *argv, **options):
        """The rows of perf report, as (event, key...) and their number of samples."""
        out = cls.tool("report", "-f", "-i", name, "--stdio", "--no-children", "-g", "none",
                       "-t", "\t", "-F", f"sample,{sort}", *argv, **options)
        rows, event = [], None
        for line in out.stdout.splitlines():
            if match := re.match(r"# Samples: .* of events? '(.*)'", line):
                event = match[1]
            elif line.strip() and not line.startswith("#"):
                count, *keys = (word.strip() for word in line.split("\t"))
                rows.append(((event, *keys), int(count)))
        return sorted(rows)

    def outcome(self, name):
        """The status and messages of `try NAME`."""
        return (int((self.dir / f"{name}.status").read_text()),
                (self.dir / f"{name}.err").read_text())

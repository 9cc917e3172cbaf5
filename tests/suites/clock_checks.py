# SPDX-License-Identifier: GPL-2.0
"""Compares what perf prints with the clock readings of programs/clock_brackets.c."""
import calendar
import re
import struct
import time

import harness

SECOND = 10**9
EXACT_CLOCKS = ("realtime", "boottime", "tai")
TOD = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{9}"
ANCHOR_ID = 0x434c4f434b530000
PAIR = 4


def anchors(path):
    """The anchors of a perf.data file, found as Documentation/clock-anchors.txt says."""
    data = path.read_bytes()
    offset, size = struct.unpack_from("<QQ", data, 40)
    end = offset + size
    while offset < end:
        kind, _, length, first = struct.unpack_from("<IHHQ", data, offset)
        if kind == 9 and first == ANCHOR_ID:
            yield data[offset:offset + length]
        offset += length


def pair_times(path, clock):
    """When the clock of that number was read."""
    for anchor in anchors(path):
        words = list(struct.unpack(f"<{len(anchor) // 8}Q", anchor))[8:]
        while words:
            if words[0] & 0xffff == clock << 8 | PAIR:
                yield words[1]
            words = words[1 + (words[0] >> 16 & 0xffff):]


def ns(text):
    """Nanoseconds, from '12.000000034', a count of cycles, or a date in UTC."""
    if not re.fullmatch(TOD, text):
        return int(text.replace(".", ""))
    return calendar.timegm(time.strptime(text[:19], "%Y-%m-%d %H:%M:%S")) * SECOND + int(text[20:])


def read_brackets(path):
    """{marker: {clock: (before, after)}}, in the order of writing."""
    brackets = {}
    for line in path.read_text().splitlines():
        key, *readings = line.split()
        brackets[key] = {name: (int(before), int(after))
                         for name, before, after in (item.split(":") for item in readings)}
    return brackets


def is_steady(bracket):
    """No clock was stepped between the readings, so that they do enclose the marker."""
    tai, real = bracket["tai"], bracket["realtime"]
    return (bracket["offset"][0] == bracket["offset"][1] and real[0] <= real[1] and
            abs((tai[1] - tai[0]) - (real[1] - real[0])) < SECOND // 2)


def parse_times(output):
    """{marker: nanoseconds}, from lines that hold one time and then the marker."""
    pattern = rf"^ *({TOD}|[\d.]+):? +([0-9a-f]+)\b"
    return {key: ns(when) for when, key in re.findall(pattern, output, re.MULTILINE)}


class ClockCase(harness.Case):
    """Recording NAME is the files NAME.data and NAME.txt, and its messages are NAME.err."""

    PRELUDE = """
        rec() {
            name=$1 options=$2
            shift 2
            perf record -B -N --markers -e cpu-clock/period=2000000/ -o $name.data $options -- \\
                ./clock_brackets $name.txt "$@" 2>$name.err || { cat $name.err >&2; exit 1; }
        }
        refused() {
            name=$1
            shift
            if perf record -e cpu-clock "$@" -- touch $name.ran 2>$name.err >/dev/null; then
                touch $name.ran
            fi
        }
    """

    @classmethod
    def boot(cls, script, *vm_options):
        harness.compile_c("clock_brackets", cls.dir, "-static")
        harness.guest(cls.PRELUDE + script, *vm_options, cwd=cls.dir)

    def perf(self, command, name, *options, **more):
        return harness.perf(command, "-f", "-i", self.dir / f"{name}.data", *options, **more)

    def text(self, name):
        return (self.dir / name).read_text()

    def brackets(self, name):
        return read_brackets(self.dir / f"{name}.txt")

    def header(self, name):
        return self.perf("report", name, "--header-only").stdout

    def times(self, name, clock, key="marker"):
        """Each marker's time: the tod or clock_raw field, or the time field on a clock."""
        if clock in ("tod", "clock_raw", "time"):
            options = ("-F", f"{clock},{key}")
        else:
            options = ("-F", f"time,{key}", f"--clock={clock}")
        return parse_times(self.perf("script", name, "--ns", *options).stdout)

    def error_bound(self, name, clock):
        return int(re.search(rf"# clock {clock} : .*error bound (\d+) ns", self.header(name))[1])

    def misses(self, times, brackets, clock):
        """{marker: by how much its time is outside its bracket}; every marker must have one."""
        self.assertEqual(len(set(brackets) - set(times)), 0, "markers are missing")
        steady = {key: bracket[clock] for key, bracket in brackets.items() if is_steady(bracket)}
        self.assertGreater(len(steady), len(brackets) / 2)
        return {key: max(before - times[key], times[key] - after, 0)
                for key, (before, after) in steady.items()}

    def assert_inside(self, times, brackets, clock, error=0):
        self.assertLessEqual(max(self.misses(times, brackets, clock).values()), error, clock)

    def assert_exact(self, name, namespace_ns=0):
        """REALTIME, BOOTTIME and TAI are inside every bracket, and tod is right to the ns."""
        brackets = self.brackets(name)
        tod, monotonic = self.times(name, "tod"), self.times(name, "time")
        self.assert_inside(tod, brackets, "realtime")
        for clock in EXACT_CLOCKS:
            self.assert_inside(self.times(name, clock), brackets, clock)
        for key, bracket in brackets.items():
            if is_steady(bracket):
                self.assertEqual(tod[key] - monotonic[key] - namespace_ns, bracket["offset"][0])

    def assert_refused(self, name, message):
        self.assertRegex(self.text(f"{name}.err"), message)
        self.assertFalse((self.dir / f"{name}.ran").exists())


def step_sizes(output):
    """How far each step in perf's output moved REALTIME."""
    return [ns(size) for size in re.findall(r"^# clock step : realtime (\S+) s", output, re.M)]

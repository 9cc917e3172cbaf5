# SPDX-License-Identifier: GPL-2.0
"""What the suites of perf latency share."""
import datetime
import json
import os
import random
import re
import shutil
import struct

import harness

US, MS, SECOND = 10**3, 10**6, 10**9

# No busy host stalls a guest for this long, so only the CPUs decide the verdict.
LENIENT = "--threshold=1s --hardlimit=1m"
# A kernel without the ioctl. UNPATCHED=base picks the one without our patches.
UNPATCHED = "--kernel", os.environ.get("UNPATCHED", "stock")
HIGHEST_DUTY = "--width=90ms --window=100ms"


def script(directory, body):
    """A guest script that has the functions of programs/latency.sh."""
    shutil.copy(harness.PROGRAMS / "latency.sh", directory)
    return ". ./latency.sh\n" + body


def oslat(directory):
    """The command that runs oslat in the guest."""
    return f"env LD_PRELOAD={harness.compile_c('latency_numa', directory, '-shared')} oslat"


def wall_ns(tod):
    """Nanoseconds since the epoch of a UTC time with nine digits."""
    seconds = datetime.datetime.fromisoformat(tod[:19] + "+00:00").timestamp()
    return int(seconds) * SECOND + int(tod[20:29])


def samples(path, event):
    """The fields of each sample of a hwlat tracepoint, as perf script shows them."""
    lines = harness.perf("script", "-i", path, "--tod", "--ns").stdout.splitlines()
    return [{"tod": wall_ns(re.search(r"\d{4}-\d\d-\d\d \S+", line)[0]),
             **{key: int(value, 0) for key, value in re.findall(r"(\w+)=(\w+)", line)}}
            for line in lines if f"hwlat:{event}:" in line]


def undocumented(value):
    """The keys in a JSON value that the manual does not have."""
    def keys(value):
        if isinstance(value, dict):
            return set(value).union(*map(keys, value.values()))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    manual = (harness.TOP / "tools/perf/Documentation/perf-latency.txt").read_text()
    return keys(value) - set(re.findall(r"\w+", manual.partition("\nJSON\n")[2]))


class Case(harness.Case):
    """Reads what the cases of a guest script left in `dir`."""

    def text(self, name):
        return (self.dir / name).read_text()

    def assert_status(self, name, *allowed):
        self.assertIn(int(self.text(f"{name}.status")), allowed,
                      self.text(f"{name}.out")[-3000:] + self.text(f"{name}.err")[-3000:])

    def printed(self, name):
        """The JSON that a case printed."""
        return json.loads(self.text(f"{name}.out"))

    def report(self, name, *options, status=None):
        """The JSON report of a case's recording, made on the host."""
        return json.loads(harness.perf("latency", "report", "--json", "-i", f"{name}.data",
                                       *options, cwd=self.dir, status=status).stdout)

    def windows(self, name):
        return samples(self.dir / f"{name}.data", "hwlat_result")

    def assert_survives_damage(self, name):
        whole, dice = (self.dir / f"{name}.data").read_bytes(), random.Random(5)
        start, size = struct.unpack_from("<QQ", whole, 40)
        for _ in range(25):
            data = bytearray(whole)
            for _ in range(4):
                at = start + dice.randrange(size)
                data[at:at + 4] = dice.choice([b"\xff" * 4, b"\0" * 4, dice.randbytes(4)])
            (self.dir / "fuzz.data").write_bytes(data)
            result = harness.perf("latency", "report", "fuzz.data", "--svg=fuzz.svg", cwd=self.dir,
                                  status=None, timeout=60)
            self.assertIn(result.returncode, (1, 2, 3), result.stderr)

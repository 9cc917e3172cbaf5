# SPDX-License-Identifier: GPL-2.0
"""A cut-off or damaged recording gives what can be read and a message, and never a crash."""
import os
import random
import struct

from harness import compile_c, guest
from recordings import TRY, RecordingCase, layouts, record_offsets

FORK, SAMPLE, MMAP2 = 7, 9, 10
FIELDS = "tid,time"
# Raise it, or change the seed, for a longer search.
ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", 12))
SEED = os.environ.get("DAMAGE_SEED", "1")

SCRIPT = TRY + """
job='perf mark --span job -- ./run-work 60'
uncached --tod -g -o tod.data -- ./run-work 100 1000
uncached --clock-correlate --sample-clock --markers -e sched:sched_switch \
    -e sched:sched_process_exec -e '{page-faults,minor-faults}' -o rich.data -- $job
uncached --tod -z -o packed.data -- $job
uncached --tod --markers -e sched:sched_process_exec -o - -- $job >pipe.data
uncached --tod --call-graph dwarf,512 -o dwarf.data -- ./run-work 40
for run in 1 2; do uncached -A --tod --markers -g -o runs.data -- $job; done

# Without :u, a slow kernel would fill the file before the work had begun.
kill_recorder() {
    name=$1; shift
    perf record --tod -e cpu-clock:u -m 1 -o /tmp/$name "$@" -- ./run-work 100000 2>/dev/null &
    until [ "$(cat /tmp/$name /tmp/$name/data.* 2>/dev/null | wc -c)" -gt 30000 ]; do
        sleep 0.1
    done
    kill -KILL $! $(pidof run-work); wait
    cp -r /tmp/$name $name
}
kill_recorder killed.data -e sched:sched_process_exec
kill_recorder killed-packed.data -z
kill_recorder killed-threads.data --threads
"""


class Damage(RecordingCase):
    FILES = ("tod.data", "rich.data", "packed.data", "pipe.data", "dwarf.data", "runs.data")

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        compile_c("run-work", cls.dir)
        guest(SCRIPT, cwd=cls.dir)
        cls.data = {name: (cls.dir / name).read_bytes() for name in cls.FILES}
        cls.layout = layouts(cls.data["tod.data"])[0]
        cls.samples = [(offset, size) for offset, kind, size
                       in record_offsets(cls.data["tod.data"], cls.layout)
                       if kind == SAMPLE and not cls.is_anchor(offset)]
        cls.whole = cls.lines("tod.data", FIELDS)

    @classmethod
    def is_anchor(cls, offset):
        return cls.data["tod.data"][offset + 10:offset + 16] == b"SKCOLC"

    def write(self, data):
        (self.dir / "bad.data").write_bytes(data)
        return "bad.data"

    def said(self, name):
        """What script and report both complain of."""
        said = [self.tool(command, "-f", "-i", name).stderr for command in ("script", "report")]
        self.assertEqual(*(set(filter(lambda line: name in line, text.splitlines()))
                           for text in said))
        return said[0]

    def test_sound_recordings_get_no_message(self):
        for name in self.FILES:
            with self.subTest(name=name):
                self.assertNotIn(name, self.said(name))

    def test_a_killed_recorder(self):
        for name in ("killed.data", "killed-packed.data", "killed-threads.data"):
            with self.subTest(name=name):
                self.assertIn("its recorder was killed", self.said(name))
                lines = self.lines(name, "comm,tod,ip,sym")
                self.assertGreater(sum("common_work" in line for line in lines), 10)
                self.assertEqual(len(self.lines(name, "tod", "--time", "1980-01-01,")), len(lines))
        self.assertIn("tracepoint:", "".join(self.lines("killed.data", "event")))

    def test_a_cut_keeps_every_whole_sample(self):
        rng = random.Random(SEED)
        for _ in range(ROUNDS):
            cut = rng.randrange(self.samples[0][0], self.layout.features)
            with self.subTest(cut=cut):
                name = self.write(self.data["tod.data"][:cut])
                lines = self.lines(name, FIELDS)
                self.assertEqual(len(lines), sum(at + size <= cut for at, size in self.samples))
                self.assertLessEqual(set(lines), set(self.whole))
                self.assertIn("is cut off after", self.tool("report", "-i", name).stderr)

    def test_a_cut_in_the_features_keeps_all_samples(self):
        for cut in (self.layout.features, self.layout.features + 40, self.layout.end - 900,
                    self.layout.end - 1):
            with self.subTest(cut=cut):
                name = self.write(self.data["tod.data"][:cut])
                self.assertEqual(self.lines(name, FIELDS), self.whole)
                self.assertIn("cut off", self.said(name))

    def test_a_cut_in_the_header_is_an_error(self):
        for cut in (9, 60, 104, 200, self.layout.records - 1):
            with self.subTest(cut=cut):
                name = self.write(self.data["tod.data"][:cut])
                result = self.tool("script", "-i", name, status=None)
                self.assertGreater(result.returncode, 0)
                self.assertRegex(result.stderr, "cut off|incompatible")

    def test_reading_goes_on_after_a_hole(self):
        tods = set(self.lines("tod.data", "tod"))
        # A record that ends in zeros is left out too, since the hole may have begun in it.
        first = next(n for n, (offset, _) in enumerate(self.samples)
                     if n >= 10 and any(self.data["tod.data"][offset - 8:offset]))
        (start, _), (end, _) = self.samples[first], self.samples[first + 10]
        for filler in (b"\0", b"\xff"):
            with self.subTest(filler=filler):
                data = bytearray(self.data["tod.data"])
                data[start:end] = filler * (end - start)
                lines = self.lines(self.write(data), "tod")
                self.assertEqual(len(lines), len(self.whole) - 10)
                self.assertLessEqual(set(lines), tods)
                self.assertIn(f"{end - start} bytes of records were left out, the first at "
                              f"offset {start:#x}", self.said("bad.data"))

    def test_a_wrong_data_size_loses_no_sample(self):
        data = bytearray(self.data["tod.data"])
        struct.pack_into("<Q", data, 48, self.samples[5][0] - self.layout.records)
        self.assertEqual(self.lines(self.write(data), FIELDS), self.whole)
        self.assertIn("damaged", self.said("bad.data"))

    def test_inject_makes_a_whole_copy_that_tells_of_the_cut(self):
        self.tool("inject", "-f", "-i", "killed.data", "-o", "mended.data")
        self.assertIn("is a copy of a damaged or cut-off recording", self.said("mended.data"))
        self.assertEqual(self.lines("mended.data", "tod"), self.lines("killed.data", "tod"))

    def test_well_formed_nonsense_does_not_crash(self):
        """Cases that the seeded search takes thousands of rounds to find."""
        def changed(name, offset, form, *values):
            data = bytearray(self.data[name])
            struct.pack_into(form, data, offset, *values)
            return data

        tod, rich = self.data["tod.data"], self.data["rich.data"]
        records = list(record_offsets(rich, layouts(rich)[0]))
        fork = [offset for offset, kind, _ in records if kind == FORK][-1]
        mmap = [offset for offset, kind, _ in records if kind == MMAP2][-1]
        parent = struct.unpack_from("<I", rich, fork + 20)[0]
        attrs = struct.unpack_from("<Q", tod, 24)[0]
        cases = {
            "own parent": changed("rich.data", fork + 12, "<II", parent + 7, parent),
            "wrapping map": changed("rich.data", mmap + 24, "<Q", 2**64 - 4096),
            "call stack without branches": changed("tod.data", attrs + 72, "<Q", 1 << 11),
            "last format": changed("rich.data", rich.rindex(b"\nID: ") + 1, "2s", b"[["),
        }
        for what, data in cases.items():
            with self.subTest(what=what):
                self.assertIn("run-work", self.tool("report", "-i", self.write(data)).stdout)

    @staticmethod
    def spoil(data, rng):
        """Cut `data`, or change some bytes or a block: as often near an end as anywhere."""
        data = bytearray(data)
        low, high = rng.choice(((0, len(data)), (0, 1500), (len(data) - 9000, len(data))))
        low, high, how = max(low, 0), min(high, len(data)), rng.randrange(6)
        if how == 0:
            return data[:rng.randrange(len(data))]
        for _ in range(1 if how == 1 else rng.choice((1, 4, 30))):
            at = rng.randrange(low, high)
            size = min(rng.choice((64, 512)) if how == 1 else rng.choice((1, 1, 4)), len(data) - at)
            if how == 2:
                data[at] ^= 1 << rng.randrange(8)
            else:
                data[at:at + size] = rng.choice((rng.randbytes(size), bytes(size), b"\xff" * size))
        return data

    def test_nothing_crashes(self):
        commands = (["script", "--header", "-I", "--show-task-events", "--show-mmap-events"],
                    ["script", "--tod", "--time", "1980-01-01,"],
                    ["report", "--stdio", "--header"],
                    ["report", "--stdio", "--tod", "--sort", "pid,sym,time"])
        for name in self.FILES:
            for number in range(ROUNDS):
                rng = random.Random(f"{SEED} {name} {number}")
                data = self.spoil(self.data[name], rng)
                for command in commands[number % 2::2]:
                    with self.subTest(name=name, number=number, command=command):
                        result = self.tool(*command, "-i", self.write(data), status=None,
                                           timeout=120)
                        if result.returncode < 0:
                            (self.dir / f"crash-{number}-{name}").write_bytes(data)
                        self.assertGreaterEqual(result.returncode, 0)
                        self.assertTrue(result.stdout or result.stderr)

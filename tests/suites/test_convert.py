# SPDX-License-Identifier: GPL-2.0
"""perf inject --jit and --compat, and perf data convert --to-json."""
import json
import os
import shutil
import struct

from harness import STOCK_PERF, compile_c, guest
from recordings import TRY, RecordingCase

DEBIAN_PERF = "/usr/bin/perf"
ODD_TEXT = b'q" b\\ t\t \x1b[1m \xc3\xa9 \xe2\x80\xae \xff\xc3'

SCRIPT = TRY + """
uncached --tod --markers -o jit.data -- ./small-jit
uncached --tod --markers -z -k raw -o jit-raw.data -- ./small-jit
uncached --clock-correlate=tsc --markers -o jit-tsc.data -- ./small-jit tsc
unshare -T --monotonic 5000 -f \
    perf record -N -e cpu-clock -F 997 --tod --markers -o jit-ns.data -- ./small-jit
for run in 1 2; do uncached -A --tod --markers -o jit-runs.data -- ./small-jit; done

all='--tod --markers --sample-clock=boottime -g -e sched:sched_process_exec'
job='perf mark --span job -- ./run-work 100'
record $all -o all.data -- $job
record $all -z -o packed.data -- $job
record $all --threads -o threads.data -- $job
record $all -o - -- $job >pipe.data
record --tod --markers -g -e sched:sched_process_exec -o rings.data -- $job
uncached -o plain.data -- ./run-work 50

cp run-work "$(printf 'w\\377\\303"')"
uncached --tod --markers -e sched:sched_process_exec -o odd.data -- \
    sh -c 'cat odd.txt >/dev/perf-marker; ./w??? 50' "$(printf '\\376')"
"""


class Convert(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        compile_c("run-work", cls.dir)
        compile_c("small-jit", cls.dir)
        (cls.dir / "odd.txt").write_bytes(ODD_TEXT)
        guest("export LC_ALL=C" + SCRIPT, cwd=cls.dir)
        # From here on, only its build ID leads to the program's symbols.
        (cls.dir / "run-work").unlink()

    def inject(self, name, *options):
        self.tool("inject", "-f", *options, "-i", name, "-o", f"out-{name}")
        return f"out-{name}"

    def check_jit(self, name, **options):
        """Each sample in compiled code is named after the marker that came before it."""
        current, counts = None, {"first_code": 0, "second_code": 0}
        out = self.tool("script", "-f", "-i", name, **options).stdout
        for line in out.splitlines():
            named = next((code for code in counts if code in line), None)
            if "marker" in line.split(":")[1]:
                current = named or current
            elif named:
                self.assertEqual(named, current)
                counts[named] += 1
        self.assertGreater(min(counts.values()), 5)

    def test_jit(self):
        for name in ("jit.data", "jit-raw.data", "jit-tsc.data", "jit-ns.data", "jit-runs.data"):
            with self.subTest(name=name):
                copy = self.inject(name, "--jit")
                self.check_jit(copy)
                self.assertEqual(self.lines(copy, "tod"), self.lines(name, "tod"))

    def old_perfs(self):
        if not os.path.exists(DEBIAN_PERF):
            self.skipTest("Debian's linux-perf is not installed")
        return STOCK_PERF, DEBIAN_PERF

    def test_compat_has_the_same_profile(self):
        for name in ("all.data", "packed.data", "threads.data", "pipe.data", "rings.data"):
            copy = self.inject(name, "--compat")
            ours = self.profile(name, "comm,dso")
            self.assertEqual(*(self.tool("report", "-f", "-i", file, "--spans").stdout
                               for file in (name, copy)))
            for perf in self.old_perfs():
                with self.subTest(name=name, perf=perf):
                    theirs = self.profile(copy, "comm,dso", perf=perf)
                    self.assertEqual([row for row in theirs if row[0][0] != "marker"], ours)
                    self.assertEqual(self.lines(copy, "tid,time,event,ip", perf=perf),
                                     self.lines(name, "tid,time,event,ip"))
                    result = self.tool("script", "-f", "-i", copy, perf=perf)
                    self.assertEqual(result.stderr, "")
                    self.assertRegex(result.stdout, r"B\|\d+\|job")
                    self.assertIn("filename=./run-work", result.stdout)

    def test_compat_keeps_symbols_and_wall_time(self):
        copy = self.inject("all.data", "--compat")

        def work(name, **options):
            """Versions of perf name PLT stubs differently, so keep to one function."""
            return [line for line in self.lines(name, "tod,ip,sym", **options)
                    if "common_work" in line]

        self.assertTrue(work("all.data"))
        for perf in self.old_perfs():
            self.assertEqual(work(copy, perf=perf), work("all.data"))
            self.assertEqual(self.lines(copy, "tod,ip", perf=perf),
                             self.lines("all.data", "tod,ip"))

    def test_compat_attributes_are_old_ones(self):
        data = (self.dir / self.inject("all.data", "--compat")).read_bytes()
        entry, offset, size = struct.unpack_from("<QQQ", data, 16)
        self.assertEqual(entry, 128 + 16)
        for at in range(offset, offset + size, entry):
            kind, attr_size, config, _, sample_type = struct.unpack_from("<IIQQQ", data, at)
            self.assertEqual((attr_size, sample_type >> 25), (128, 0))
            self.assertNotEqual((kind, config), (1, 0x4d4b))

    def test_compat_copy_is_still_ours(self):
        copy = self.inject("all.data", "--compat")
        self.assertEqual(self.lines(copy, "tod,marker"), self.lines("all.data", "tod,marker"))
        self.assertEqual(self.profile(copy, "sym"), self.profile("all.data", "sym"))

    def test_compat_to_a_pipe(self):
        copy = self.tool("inject", "-f", "--compat", "-i", "jit.data", text=False).stdout
        (self.dir / "piped").write_bytes(copy)
        for perf in self.old_perfs():
            self.assertEqual(self.lines("piped", "time,event", perf=perf),
                             self.lines("jit.data", "time,event"))

    def test_compat_with_jit(self):
        shutil.copy(self.dir / "jit.data", self.dir / "both.data")
        copy = self.inject("both.data", "--compat", "--jit")
        for perf in self.old_perfs():
            symbols = {key[1] for key, _ in self.profile(copy, "sym", perf=perf)}
            self.assertLessEqual({"[.] first_code", "[.] second_code"}, symbols)

    def test_compat_gives_each_run_a_file(self):
        copy = self.inject("jit-runs.data", "--compat")
        for number in (1, 2):
            self.assertEqual(self.lines(f"{copy}.{number}", "tod", perf=STOCK_PERF),
                             self.lines(f"jit-runs.data@{number}", "tod"))

    def to_json(self, name, *options):
        self.tool("data", "convert", "-f", "-i", name, "--to-json", "out.json", *options,
                  env={"TZ": "XYZ-5"})
        return json.loads((self.dir / "out.json").read_bytes().decode("utf-8"))

    def test_json_has_wall_time_second_clock_and_markers(self):
        for name in ("all.data", "packed.data", "threads.data", "pipe.data"):
            with self.subTest(name=name):
                samples = self.to_json(name, "--tod")["samples"]
                self.assertEqual(
                    [(sample["tod"], sample["clock_raw"]) for sample in samples],
                    [(f"{day}T{time}Z", int(raw.replace(".", "")))
                     for day, time, raw in map(str.split, self.lines(name, "tod,clock_raw"))])
                self.assertEqual([sample["marker"] for sample in samples if "marker" in sample],
                                 self.lines(name, "marker"))

    def test_json_is_valid_whatever_the_bytes(self):
        result = self.to_json("odd.data")
        self.assertEqual([sample["marker"] for sample in result["samples"] if "marker" in sample],
                         [ODD_TEXT.decode("utf-8", "backslashreplace")])
        self.assertIn('w\\xff\\xc3"', {sample["comm"] for sample in result["samples"]})
        self.assertIn("\\xfe", result["headers"]["cmdline"])

    def test_json_of_a_cut_off_recording(self):
        data = (self.dir / "all.data").read_bytes()
        (self.dir / "cut.data").write_bytes(data[:sum(struct.unpack_from("<QQ", data, 40)) - 999])
        result = self.to_json("cut.data")
        self.assertIsNone(result["headers"]["hostname"])
        self.assertEqual(len(result["samples"]), len(self.lines("cut.data", "tod")))

    def test_json_without_wall_time(self):
        self.assertFalse(any("tod" in sample for sample in self.to_json("plain.data")["samples"]))
        result = self.tool("data", "convert", "-f", "-i", "plain.data", "--to-json", "out.json",
                           "--tod", status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("perf record --tod", result.stderr)

    def test_json_to_a_full_disk_fails(self):
        result = self.tool("data", "convert", "-f", "-i", "all.data", "--to-json", "/dev/full",
                           status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("No space left", result.stderr)

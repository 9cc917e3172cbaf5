# SPDX-License-Identifier: GPL-2.0
"""Clocks that drift, and the clock that each sample can carry."""
import re

import harness
from clock_checks import ClockCase, SECOND, anchors, ns, pair_times, parse_times


class OtherClocks(ClockCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.boot("""
            # QEMU's e1000e has a clock that never ticks; netdevsim's does.
            refused stopped --clock-correlate=/dev/ptp0
            echo '1 1' >/sys/bus/netdevsim/new_device
            refused missing --clock-correlate=/dev/ptp9
            refused noclock --clock-correlate=/dev/null
            refused unknown --clock-correlate=sundial
            refused interval --clock-correlate --clock-interval=0
            refused carried --sample-clock=tsc
            refused untimed --tod --no-timestamp

            rec all --clock-correlate=raw,perf,tsc perf tsc mark-ms=1000
            rec slewed --clock-correlate perf mark-ms=500 tick-us=10500 mark-ms=700 tick-us=10000
            ./clock_brackets /dev/null phc=1 phc-ppm=250
            rec drift --clock-correlate=/dev/ptp1 phc=1 mark-ms=1500
            rec jump '--clock-correlate=/dev/ptp1 --clock-interval=50ms' phc=1 \\
                mark-ms=500 phc-jump-ns=5000000000 mark-ms=500 phc-jump-ns=-20000000 mark-ms=500
            rec kraw '--tod -k raw' mark-ms=300 set-s=60 mark-ms=300
            rec kperf '--tod -k perf' perf mark-ms=300 set-s=60 mark-ms=300

            rec raw '--sample-clock -k perf' perf mark=1000
            rec plain '' mark=10
            rec real '--sample-clock=realtime -z' mark=100 set-s=3600 mark=100 set-s=-7200 mark=100
            rec both '--sample-clock=tai --tod' mark=100 tai-s=20 mark=100
            perf record -q --markers --sample-clock=realtime -o - -- \\
                ./clock_brackets piped.txt mark=100 set-s=60 mark=100 >piped.data

            perf record -q -B -N -e cpu-clock --clock-correlate -o idle.data -- sleep 3
            perf record -q -B -N -e cpu-clock --clock-correlate -o busy.data -- \\
                timeout 3 sh -c 'while :; do :; done' || true
        """, "--qemu-arg=-device", "--qemu-arg=e1000e")

    def assert_within_bound(self, name, clock, reading=None, scale=1):
        bound = self.error_bound(name, clock)
        self.assert_inside(self.times(name, clock), self.brackets(name), reading or clock,
                           bound * scale)
        return bound

    def drift_ppm(self, name, clock):
        return float(re.search(rf"# clock {clock} : drift (\S+) ppm", self.header(name))[1])

    def test_raw_perf_and_tsc(self):
        megahertz = float(re.search(r"# clock tsc : (\S+) MHz", self.header("all"))[1])
        for clock, scale in (("monotonic_raw", 1), ("perf", 1), ("tsc", megahertz / 1000)):
            with self.subTest(clock):
                self.assertLess(self.assert_within_bound("all", clock, scale=scale), SECOND // 100)

    def test_bound_covers_a_slew(self):
        for clock in ("monotonic_raw", "perf"):
            self.assert_within_bound("slewed", clock)
        self.assertLess(self.drift_ppm("slewed", "monotonic_raw"), -5000)
        self.assertNotIn("clock jump", self.header("slewed"))

    def test_drifting_device(self):
        self.assertLess(self.assert_within_bound("drift", "/dev/ptp1", "phc"), SECOND // 100)
        self.assertAlmostEqual(self.drift_ppm("drift", "/dev/ptp1"), 250, delta=60)

    def test_jumps_are_not_smeared(self):
        result = self.perf("script", "jump", "--ns", "--clock=ptp1", "-F", "time,marker")
        jumps = [[ns(number) for number in found] for found in re.findall(
            r"# clock jump : /dev/ptp1 (\S+) s between (\S+) and (\S+),", result.stderr)]
        self.assertEqual([round(size / 1e7) for size, _, _ in jumps], [500, -2])
        self.assertEqual(self.header("jump").count("# clock jump"), 2)

        brackets, bound = self.brackets("jump"), self.error_bound("jump", "/dev/ptp1")
        self.assertLess(bound, SECOND // 200)
        monotonic = self.times("jump", "time")
        for key, miss in self.misses(parse_times(result.stdout), brackets, "phc").items():
            unsure = [abs(size) for size, start, end in jumps if start < monotonic[key] < end]
            if unsure:
                self.assertLess(min(miss, abs(miss - unsure[0])), SECOND // 200)
            else:
                self.assertLessEqual(miss, bound)

    def test_own_drifting_clockid(self):
        for name, clock in (("kraw", "monotonic_raw"), ("kperf", "perf")):
            with self.subTest(clock):
                brackets = self.brackets(name)
                self.assert_inside(self.times(name, "time"), brackets, clock)
                self.assert_inside(self.times(name, "tod"), brackets, "realtime",
                                   self.error_bound(name, clock))

    def test_pairs_enclose_the_samples(self):
        samples = [ns(word.rstrip(":")) for word in
                   self.perf("script", "busy", "--ns", "-F", "time").stdout.split()]
        for clock in (4, 5):
            pairs = list(pair_times(self.dir / "busy.data", clock))
            self.assertTrue(pairs[0] < samples[0] and samples[-1] < pairs[-1])

    def test_interval(self):
        for name, interval in (("drift", SECOND // 5), ("jump", SECOND // 20)):
            pairs = list(pair_times(self.dir / f"{name}.data", 7))
            gaps = sorted(later - earlier for earlier, later in zip(pairs[2:-3], pairs[3:-2]))
            self.assertAlmostEqual(gaps[len(gaps) // 2] / interval, 1, delta=0.4)

    def test_pairs_never_dominate(self):
        # A busy host starves the guest of samples, so compare with what 4 kHz comes to.
        sample_bytes_per_second = 4000 * 48
        for name in ("idle", "busy"):
            path = self.dir / f"{name}.data"
            pairs = list(pair_times(path, 4))
            rate = sum(map(len, anchors(path))) * SECOND / (pairs[-1] - pairs[0])
            self.assertLess(rate, min(1000, sample_bytes_per_second / 100))

    def test_clock_raw_field(self):
        self.assert_inside(self.times("raw", "clock_raw"), self.brackets("raw"), "monotonic_raw")
        self.assert_inside(self.times("both", "clock_raw"), self.brackets("both"), "tai")
        self.assert_exact("both")

    def test_default_clock_is_readable(self):
        self.assertEqual(len(self.brackets("raw")), 1000)
        for clock in ("perf", "event"):
            self.assert_inside(self.times("raw", "time"), self.brackets("raw"), clock)

    def test_samples_translate_themselves(self):
        self.assert_inside(self.times("raw", "raw"), self.brackets("raw"), "monotonic_raw")
        self.assert_inside(self.times("real", "tod"), self.brackets("real"), "realtime")
        self.assertRegex(self.header("real"), r"# clock jump : realtime \+(3599\.|3600\.)")

        output = harness.perf("script", "-i", "-", "--ns", "-F", "tod,marker", text=False,
                              input=(self.dir / "piped.data").read_bytes()).stdout.decode()
        self.assert_inside(parse_times(output), self.brackets("piped"), "realtime")

    def test_other_records_use_the_samples_pairs(self):
        output = self.perf("script", "real", "--ns", "--show-task-events", "--tod=%s").stdout
        exit_ns = ns(re.search(r" (\d{10}\.\d{9}) .*PERF_RECORD_EXIT", output)[1])
        last = list(self.brackets("real").values())[-1]["realtime"][1]
        self.assertTrue(0 < exit_ns - last < 10 * SECOND)

    def test_missing_clock_names_the_remedy(self):
        for name, options, message in (
                ("raw", ["--tod"], "perf record --tod"),
                ("plain", ["--tod"], "perf record --tod"),
                ("kraw", ["--clock=perf"], "has: realtime, .*\n.*--clock-correlate=perf"),
                ("all", ["--clock=sundial"], "no clock 'sundial'"),
                ("all", ["-F", "clock_raw"], "perf record --sample-clock"),
                ("all", ["--tod=%N%N"], "Bad --tod format")):
            result = self.perf("script", name, *options, status=None)
            self.assertRegex(result.stderr, message)
            self.assertEqual((bool(result.returncode), result.stdout), (True, ""))
        result = self.perf("report", "raw", "--tod", "--stdio", status=None)
        self.assertTrue(result.returncode and "perf record --tod" in result.stderr)

    def test_refusals(self):
        for name, message in (("stopped", "/dev/ptp0 stands still"),
                              ("missing", "/dev/ptp9: No such file"),
                              ("noclock", "/dev/null is not a clock"),
                              ("unknown", "Unknown clock 'sundial'"),
                              ("interval", "--clock-interval=0 is out of range"),
                              ("carried", "cannot carry the clock 'tsc'"),
                              ("untimed", "without timestamps")):
            with self.subTest(name):
                self.assert_refused(name, message)

# SPDX-License-Identifier: GPL-2.0
"""REALTIME, BOOTTIME and TAI through everything that can happen to them."""
import re

import harness
from clock_checks import ClockCase, SECOND, TOD, ns, parse_times, step_sizes

HOUR = 3600 * SECOND


class Exact(ClockCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.boot("""
            rec still --tod mark=1000
            rec set --tod mark=300 set-s=3600 mark=300 set-s=-7200 mark=400
            rec offset --tod mark=50 offset-ns=1500000001 mark=50 offset-ns=-7 mark=50
            rec slew '--tod -a -e timekeeping:clock_adjust -e timekeeping:clock_step' \\
                mark-ms=50 tick-us=10900 mark-ms=200 freq-ppm=-400 mark-ms=200 \\
                tick-us=10000 freq-ppm=0 offset-ns=5000 mark=10
            rec tai --tod mark=50 tai-s=37 mark=50
            rec leap --tod leap
            rec storm --tod mark=20 signal=19 sleep-ms=100 storm=1000 signal=18 mark-ms=100
            rec boottime '--tod -k boottime' mark=50 set-s=60 mark=50
            rec realtime '--tod -k realtime' mark=50 set-s=60 mark=50

            unshare -T --monotonic 5000 --boottime 70000 -f \\
                perf record -B -N --clock-correlate --markers -o namespace.data -- \\
                ./clock_brackets namespace.txt mark=50 set-s=-60 mark=50

            # Root sets the clock while another user records.
            mkdir -m 777 /tmp/user
            cp clock_brackets "$(command -v perf)" /tmp/user
            ./clock_brackets /dev/null $(yes set-s=100 sleep-ms=200 | head -n 2000) &
            (cd /tmp/user && setpriv --reuid=1234 --regid=1234 --clear-groups \\
                ./perf record -B -N --tod --markers -o user.data -- \\
                ./clock_brackets user.txt mark-ms=1500)
            kill $!
            cp /tmp/user/user.* .

            for clock in monotonic monotonic_raw realtime boottime tai; do
                record="perf record -q -B -N -a --synth=no --sample-clock=$clock"
                $record -e cpu-clock -F 500 -e cs -k $clock --tod -o hang-$clock.data -- \\
                    $record -e timekeeping:clock_step -o /tmp/traced.data -- \\
                    ./clock_brackets /dev/null storm=200
            done
        """)

    def test_a_thousand_markers(self):
        self.assertEqual(len(self.brackets("still")), 1000)
        self.assert_exact("still")
        self.assertNotIn("approximate", self.text("still.err") + self.header("still"))

    def test_an_hour_forward_and_two_back(self):
        self.assertEqual(len(self.brackets("set")), 1000)
        self.assert_exact("set")

    def test_stock_perf_misses_those_steps(self):
        stock = harness.run(harness.STOCK_PERF, "script", "-f", "-i", self.dir / "set.data",
                            "--ns", "-F", "tod,time").stdout
        tod, monotonic = re.findall(rf"({TOD}) +([\d.]+):", stock)[-1]
        first, *_, last = self.brackets("set").values()
        self.assertEqual(ns(tod) - ns(monotonic), first["offset"][0])
        self.assertAlmostEqual(first["offset"][0] - last["offset"][0], HOUR, delta=SECOND)

    def test_steps_show_with_their_sizes(self):
        for command, *options in (["script"], ["script", "--tod"], ["report", "--header-only"],
                                  ["report", "--tod", "--stdio"],
                                  ["report", "--tod", "--header", "--stdio"]):
            with self.subTest(command=command, options=options):
                output = self.perf(command, "offset", *options).stdout
                self.assertEqual(step_sizes(output), [1500000001, -7])

    def test_steps_are_in_their_place(self):
        lines = self.perf("script", "set", "-F", "event,marker").stdout.splitlines()
        lines = [line for line in lines if "cpu-clock" not in line]
        self.assertEqual([i for i, line in enumerate(lines) if line.startswith("#")], [300, 601])

    def test_steps_stay_out_of_chosen_columns(self):
        result = self.perf("script", "offset", "-F", "tod,marker")
        self.assertNotIn("#", result.stdout)
        self.assertEqual(step_sizes(result.stderr), [1500000001, -7])

    def test_report_in_wall_time(self):
        output = self.perf("report", "set", "--tod", "--stdio", "--ns", "--sort", "time",
                           "--time-quantum", "1s").stdout
        walls = list(self.times("set", "tod").values())
        start, end = map(ns, re.search(rf"# wall time : ({TOD}) to ({TOD}) UTC", output).groups())
        self.assertTrue(0 < walls[0] - start < 60 * SECOND and 0 < end - walls[-1] < 60 * SECOND)

        rows = {ns(row) for row in re.findall(rf"% +({TOD})", output)}
        script = self.perf("script", "set", "--ns", "-F", "tod,event").stdout
        sampled = [ns(wall) for wall in re.findall(rf"({TOD}) +cpu-clock", script)]
        self.assertEqual(rows, {wall - wall % SECOND for wall in sampled})
        self.assertGreater(max(rows) - min(rows), HOUR - 60 * SECOND)

    def test_set_offset(self):
        self.assert_exact("offset")

    def test_slew(self):
        self.assert_exact("slew")
        first, *_, last = self.brackets("slew").values()
        gain = [last[c][0] - first[c][0] for c in ("monotonic", "monotonic_raw")]
        self.assertGreater(gain[0] - gain[1], SECOND // 100, "the clock was not slewed")

    def test_tracepoints(self):
        output = self.perf("script", "slew").stdout
        self.assertRegex(output, r"timekeeping:clock_adjust: .*10900")
        self.assertRegex(output, r"timekeeping:clock_step: .*\b5000\b")

    def test_tai_offset(self):
        self.assert_exact("tai")
        self.assertIn("tai +37.000000000 s", self.header("tai"))

    def test_leap_second(self):
        self.assert_exact("leap")
        self.assertIn("realtime -1.000000000 s (leap second)", self.header("leap"))

    def test_own_clockid(self):
        for clock in ("boottime", "realtime"):
            with self.subTest(clock):
                brackets = self.brackets(clock)
                self.assertIn(f"# clockid: {clock}", self.header(clock))
                self.assert_inside(self.times(clock, "time"), brackets, clock)
                self.assert_inside(self.times(clock, "tod"), brackets, "realtime")
                self.assert_inside(self.times(clock, "monotonic"), brackets, "monotonic")

    def test_time_namespace(self):
        self.assert_exact("namespace", namespace_ns=5000 * SECOND)
        brackets = self.brackets("namespace")
        self.assert_inside(self.times("namespace", "monotonic"), brackets, "monotonic")
        self.assert_inside(self.times("namespace", "raw"), brackets, "monotonic_raw",
                           self.error_bound("namespace", "monotonic_raw"))

    def test_unprivileged_recorder(self):
        self.assert_exact("user")
        self.assertGreater(len({b["offset"] for b in self.brackets("user").values()}), 1)

    def test_storm_is_reported(self):
        self.assertIn("744 clock steps overran", self.text("storm.err"))
        brackets = list(self.brackets("storm").values())
        for output in (self.header("storm"), self.perf("script", "storm").stdout):
            lost = re.search(r"# clock steps lost : 744 .* \+0\.744000000 s in all; "
                             r"wall time is unsure from (\S+) to (\S+) ", output)
            self.assertLess(ns(lost[1]), brackets[19]["monotonic"][1] + SECOND // 10)
            self.assertTrue(brackets[19]["monotonic"][1] < ns(lost[2]) <
                            brackets[20]["monotonic"][0])
        self.assert_exact("storm")

    def test_stepping_while_sampling_on_every_clock(self):
        for clock in ("monotonic", "monotonic_raw", "realtime", "boottime", "tai"):
            with self.subTest(clock):
                output = self.perf("script", f"hang-{clock}").stdout
                self.assertEqual(step_sizes(output), [1000000] * 200)

    def test_format_and_time_zone(self):
        key, wall = next(iter(self.times("still", "tod").items()))
        output = self.perf("script", "still", "--tod=%s", "--ns", "-F", "marker").stdout
        self.assertEqual(parse_times(output)[key], wall)
        output = self.perf("script", "still", "--ns", "-F", "tod,marker", env={"TZ": "IST-5:30"})
        self.assertEqual(parse_times(output.stdout)[key], wall + 11 * HOUR // 2)


class Suspend(ClockCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.boot("rec suspend --clock-correlate perf mark-ms=500 suspend-s=3 mark-ms=500",
                 "--suspend")

    def test_exact(self):
        self.assert_exact("suspend")
        slept = re.search(r"boottime \+(\S+) s \(suspend\)", self.header("suspend"))
        self.assertGreater(ns(slept[1]), SECOND // 2)

    def test_drifting_clocks(self):
        for clock in ("monotonic_raw", "perf"):
            self.assert_inside(self.times("suspend", clock), self.brackets("suspend"), clock,
                               self.error_bound("suspend", clock))

# SPDX-License-Identifier: GPL-2.0
"""What needs no guest: the unit tests, and a recording in the first format."""

import harness
from clock_checks import ClockCase, step_sizes


class FormatVersion1(ClockCase):
    """This recording must stay readable: never record it again.

    perf record --clock-correlate --markers -e cpu-clock/period=5000000/u -- \\
        clock_brackets clocks-v1.txt perf mark=4 offset-ns=3600000000007 sleep-ms=250 mark=4
    """

    @classmethod
    def setUpClass(cls):
        cls.dir = harness.FIXTURES

    def test_times(self):
        self.assert_exact("clocks-v1")
        for clock in ("monotonic_raw", "perf"):
            self.assert_inside(self.times("clocks-v1", clock), self.brackets("clocks-v1"), clock)

    def test_header(self):
        header = self.header("clocks-v1")
        self.assertEqual(step_sizes(header), [3600000000007])
        self.assertIn("# boot id : bb9e260d-5a36-4d3c-8959-a971144be5b0\n", header)
        self.assertIn("2026-12-25 13:19:14.970233010 to 2026-12-25 14:19:15.349004653 UTC", header)

    def test_relative_times_follow_the_clock(self):
        output = self.perf("script", "clocks-v1", "--ns", "--clock=realtime", "--deltatime",
                           "-F", "time,marker").stdout
        self.assertIn("3600.260639457: 7f83df8e8000", output)

    def test_anchors_are_not_samples(self):
        self.assertRegex(self.perf("report", "clocks-v1", "--stats").stdout,
                         r"Aggregated stats:[^/]*? SAMPLE events: +16 ")

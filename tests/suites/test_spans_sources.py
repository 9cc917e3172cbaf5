# SPDX-License-Identifier: GPL-2.0
"""Spans from logs, and their energy, against recordings that are written here."""
import datetime
import math
import re

from span_recording import MS, SEC, START_WALL_NS, US
from test_spans import CONTRACT, SpanCase, rows

TOOK = r"tid=(?<tid>\d+) req=(?<name>\S+) took=(?<took>\S+)"


def stamp(time, digits=6):
    """The wall time at `time` into the recording, cut as a log cuts it."""
    seconds, ns = divmod(START_WALL_NS + time, SEC)
    text = datetime.datetime.fromtimestamp(seconds, datetime.timezone.utc).strftime("%F %T")
    return f"{text}.{ns:09}"[:len(text) + digits + bool(digits)]


class Logs(SpanCase):
    def setUp(self):
        """A request of 200 ms spends its first 60 in rebuild(), while another thread is busy."""
        self.r = self.recording(markers=False)
        self.r.work(0, 3 * SEC, 102, "other")
        self.r.work(0, 3 * SEC, 201, "idle")
        self.requests = [(i * 100 * MS, 10 * MS) for i in range(1, 12)] + [(1300 * MS, 200 * MS)]
        for begin, _ in self.requests:
            self.r.work(begin, begin + 10 * MS, 101, "parse")
        self.r.work(1310 * MS, 1370 * MS, 101, "rebuild")
        self.log = self.write_log()

    def write_log(self, digits=6, shift=0):
        path = self.dir / "app.log"
        path.write_text("".join(
            f"{stamp(begin + took + shift, digits)} pid=100 tid=101 req=r{i} took={took / MS}ms\n"
            for i, (begin, took) in enumerate(self.requests)))
        return path

    def matching(self, regex, *argv):
        return self.samples(self.r, "sym", "--log", self.log, "--match", regex, *argv)

    def test_took_and_tid_are_both_needed(self):
        self.assertEqual(self.matching("req=r11", "--around", "50ms"), {"other": 100, "idle": 100})
        self.assertEqual(self.matching(r"pid=(?<pid>\d+).*r11 took=(?<took>\S+)"),
                         {"other": 200, "rebuild": 60, "parse": 10})
        self.assertEqual(self.matching(TOOK, "--span", "r11"), {"rebuild": 60, "parse": 10})

    def test_before_and_after(self):
        regex = r"tid=(?<tid>\d+) req=r0"
        self.assertEqual(self.matching(regex, "--before", "4ms"), {"parse": 4})
        self.assertEqual(self.matching(regex, "--after", "93ms"), {"parse": 3})

    def test_table_has_the_times_that_were_logged(self):
        self.assertEqual(self.report(self.r, "--log", self.log, "--match", r"took=(?<took>\S+)",
                                     "--spans", "-t,").stdout.splitlines(),
                         [CONTRACT + ",unknown_ns",
                          "app.log,12,310000000,25833333,10000000,200000000,200000000,310000000"])

    def test_slowest_shows_the_line(self):
        out = self.report(self.r, "--log", self.log, "--match", TOOK, "--slowest", "1").stdout
        self.assertRegex(out, r"1\. r11\n +Wall time: +200\.0 ms")
        self.assertRegex(out, r"rebuild \(app\): 60\.00 ms more")
        self.assertRegex(out, r"app\.log:12: .* req=r11 took=200\.0ms\n")

    def test_sort_key(self):
        found = self.samples(self.r, "span", "--log", self.log, "--match", TOOK, "--span-fold")
        self.assertEqual(found, {"r*": 180, "[no span]": 6000})

    def test_script_with_the_log_on_standard_input(self):
        out = self.perf("script", self.r, "--log", "-", "--match", TOOK, "--span", "r11", "-F",
                        "ip,sym", input=self.log.read_text()).stdout
        self.assertEqual(re.findall(r"(\w+)\n", out), ["parse"] * 10 + ["rebuild"] * 60)

    def test_a_window_finer_than_the_stamps_is_widened(self):
        argv = "--log", self.write_log(digits=0), "--match", TOOK, "--span", "r11"
        self.assertEqual(self.samples(self.r, "sym", *argv), {"rebuild": 60, "parse": 50})
        result = self.report(self.r, *argv, "--spans", "-t,")
        self.assertRegex(result.stderr, "widened.* by 1 s")
        self.assertEqual(rows(result.stdout)["r11"]["total_ns"], str(200 * MS))
        self.assertNotIn("widened", self.report(self.r, "--log", self.write_log(digits=3),
                                                "--match", TOOK).stderr)

    def test_what_is_left_out_is_counted(self):
        with self.log.open("a") as log:
            log.write(f"{stamp(2 * SEC)} tid=101 req=bad took=-\n"
                      f"{stamp(2 * SEC)} tid=999 req=stranger took=1ms\n"
                      f"{stamp(4 * SEC)} tid=101 req=long took=2s\n"
                      f"{stamp(9 * SEC)} tid=101 req=late took=1ms\n")
        err = self.report(self.r, "--log", self.log, "--match", TOOK, "--spans", "-t,").stderr
        for note in ("left out 1 .* took is not a duration", "outside the recording: 1 of 15",
                     "only in part: 1\n", "not in the recording: 1 "):
            self.assertRegex(err, note)

    def lengths(self, *tooks, regex=TOOK):
        self.log.write_text("".join(f"{stamp(2 * SEC + i * MS)} tid=101 req=r{i} took={took}\n"
                                    for i, took in enumerate(tooks)))
        table = self.table(self.r, "--log", self.log, "--match", regex)
        return [int(table[f"r{i}"]["total_ns"]) for i in range(len(tooks))]

    def test_each_match_applies(self):
        table = self.table(self.r, "--log", self.log,
                           "--match", r"req=(?<name>r[12]) took=(?<took>\S+)",
                           "--match", r"req=(?<name>r1+) took=(?<took_ms>[\d.]+)")
        self.assertEqual({name: (row["count"], row["total_ns"]) for name, row in table.items()},
                         {"r1": ("1", str(10 * MS)), "r2": ("1", str(10 * MS)),
                          "r11": ("1", str(200 * MS))})

    def test_the_other_durations_say_what_a_comma_is(self):
        for other, other_ns, want in (("12ms", 12 * MS, 1170 * MS), ("0.5ms", MS // 2, 1170 * MS),
                                      ("1,000,000us", SEC, 1170 * MS),
                                      ("1,000.0ms", SEC, 1170 * MS),
                                      ("0,500ms", MS // 2, 1170 * US),
                                      ("12,5ms", 12500 * US, 1170 * US),
                                      ("2,000ms", 2 * MS, 1170 * US)):
            self.assertEqual(self.lengths("1,170ms", other), [want, other_ns])
        self.assertEqual(self.lengths("3ms", "1,125ms", "2,5ms"), [3 * MS, 1125 * US, 2500 * US])

    def test_a_bare_number_is_seconds_unless_it_outlasts_the_recording(self):
        self.assertEqual(self.lengths("0.5", "1.1705"), [500 * MS, 1170500 * US])
        self.assertEqual(self.lengths("0.5", "1170.5", regex=TOOK.replace("<took>", "<took_ms>")),
                         [500 * US, 1170500 * US])
        result = self.report(self.r, "--log", self.log, "--match", TOOK, "--spans", status=None)
        self.assertGreater(result.returncode, 0)
        self.assertRegex(result.stderr, r"(?s)app\.log:2: took has no unit.*took_ms")

    def test_refusals(self):
        def refused(regex, want):
            result = self.report(self.r, "--log", self.log, "--match", regex, status=None)
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(result.stderr, want)

        refused("req=", "--before, --after or --around")
        refused("took=(", "missing closing parenthesis")
        refused("nothing(?<took>.)", "none of the log's 12 entries")
        self.write_log(shift=3600 * SEC)
        refused(TOOK, r"(?s)None of the 12 .*zone=")
        self.r.wall = False
        refused(TOOK, "perf record --tod")


class Energy(SpanCase):
    """The power is 10 + 5 sin(2 pi t / 0.4 s) watts, and is read every 5 ms."""

    SPANS = {"a": [(103 * MS, 187 * MS), (501 * MS, 532 * MS)], "b": [(222 * MS, 391 * MS)]}
    STEP = 5 * MS
    TIMES = range(0, SEC + 1, STEP)

    @staticmethod
    def watts(time):
        return 10 + 5 * math.sin(2 * math.pi * time / (400 * MS))

    @staticmethod
    def joules(time):
        return 10 * time / SEC + (1 - math.cos(2 * math.pi * time / (400 * MS))) / math.pi

    def setUp(self):
        self.r = self.recording()
        self.r.work(0, SEC, 102, "other")
        for name, spans in self.SPANS.items():
            for begin, end in spans:
                self.r.span(begin, end, 101, name)

    def check(self, *argv, column="joules"):
        table = self.table(self.r, *argv)
        for name, spans in self.SPANS.items():
            want = sum(self.joules(end) - self.joules(begin) for begin, end in spans)
            self.assertTrue(",".join(table[name]).startswith(CONTRACT + ","))
            self.assertAlmostEqual(float(table[name][column]) / want, 1, delta=0.01)
            self.assertAlmostEqual(float(table[name]["mean_" + column]) * len(spans) / want, 1,
                                   delta=0.01)

    def csv(self, header, row, times=TIMES):
        path = self.dir / "meter.csv"
        path.write_text("\n".join([header, *map(row, times)]) + "\n")
        return path

    def test_counters_in_the_recording(self):
        for time in self.TIMES:
            self.r.marker(time, 300, f"C|0|rail|{self.watts(time)} W")
            self.r.marker(time, 300, f"C|0|package|{self.joules(time):.6f} J")
            self.r.marker(time, 300, "C|0|fan|1200 RPM")
        self.check(column="joules[rail]")
        self.check(column="joules[package]")
        self.assertEqual(len(self.table(self.r)["a"]), 12)

    def test_power_table(self):
        path = self.csv("time,power [mW]", lambda t: f"{stamp(t)},{self.watts(t) * 1000:.1f}")
        self.check("--csv", path)
        self.assertRegex(self.report(self.r, "--csv", path, "--spans").stdout, r"1\.\d{3} J +b\n")
        self.assertRegex(self.report(self.r, "--csv", path, "--slowest", "1").stdout,
                         r"Energy: +1\.\d{3} J \(meter\.csv:power\)")

    def test_energy_total_table(self):
        self.check("--csv", self.csv("time;Energy (Wh)", lambda t: (
            f"{stamp(t)};" + f"{1 + self.joules(t) / 3600:.9f}".replace(".", ","))))

    def test_rows_that_describe_the_interval_before_them(self):
        path = self.csv("time,energy (J)", lambda t: (
            f"{stamp(t)},{self.joules(t) - self.joules(t - self.STEP):.9f}"))
        self.check("--csv", f"{path},rows=interval")

    def test_current_and_voltage(self):
        self.check("--csv", self.csv("time,Voltage (V),Current (A)",
                                     lambda t: f"{stamp(t)},5.0,{self.watts(t) / 5:.6f}"))

    def test_meter_with_its_own_clock(self):
        self.r.marker(50 * MS, 101, "sync")
        path = self.csv("Timestamp(ms),Current(uA)",
                        lambda t: f"{(t + 70 * MS) / MS},{self.watts(t) / 4 * 1e6:.0f}")
        self.check("--csv", f"{path},volts=4,align=sync@120ms")

    def test_spans_that_the_meter_missed_are_not_zero(self):
        path = self.csv("time,power (W)", lambda t: f"{stamp(t)},2", range(0, 300 * MS, 100 * US))
        result = self.report(self.r, "--csv", path, "--spans", "-t,")
        self.assertEqual([(row["joules"], row["mean_joules"])
                          for row in rows(result.stdout).values()], [("", ""), ("", "0.168")])
        self.assertIn("do not cover: 2", result.stderr)

    def test_table_without_power(self):
        path = self.csv("time,Current (A)", lambda t: f"{stamp(t)},1")
        result = self.report(self.r, "--csv", path, "--spans", status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("volts=", result.stderr)

# SPDX-License-Identifier: GPL-2.0
"""Wall times and durations as users give them, and what other tools make of our text."""
import collections
import datetime
import re

import harness
from span_recording import MS, SEC, START_WALL_NS, Program, Recording

SPIN = ("sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done")
NOON = datetime.datetime.fromtimestamp(START_WALL_NS // SEC, datetime.timezone.utc)


class WallCase(harness.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = Program(cls.dir, "serve", "parse")
        (cls.dir / "sensor").write_text("7\n")

    @classmethod
    def perf(cls, *argv, **options):
        return harness.perf(*argv, cwd=cls.dir, **options)

    @classmethod
    def record(cls, name, *argv, command=SPIN):
        return cls.perf("record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", name, *argv,
                        "--", *command)


class Grammar(WallCase):
    """A recording of two minutes from noon, with a sample in the middle of each second."""

    SPELLINGS = ("1m30s", "90s", "1.5min", "90000 ms", "9e1s", "PT1M30S", "0:01:30")

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        r = Recording(cls.program)
        for second in range(120):
            r.sample(second * SEC + 500 * MS, 101, "serve")
        r.save(cls.dir / "perf.data")
        (cls.dir / "early.log").write_text("2026-03-14 12:00:10.000 request\n")
        (cls.dir / "late.log").write_text("2026-03-14 12:01:50.000 request\n")

    def seconds(self, *argv):
        out = self.perf("script", "-F", "tod", "--tod=%s%0N", *argv).stdout
        return [int(word) - START_WALL_NS // SEC for word in out.split()]

    def test_a_stamp_that_is_read_from_a_log_is_taken_by_time(self):
        for form in ("%F %T", "%FT%T.%fZ", "%F %T,000", "%Y/%m/%d %T", "%Y%m%dT%H%M%S",
                     "%d/%b/%Y:%T +0000", "%d %b %Y %T.000", "%a, %d %b %Y %T GMT",
                     "%a %b %d %T %Y", "%b %d, %Y %I:%M:%S %p", "%b %d %T", "I%m%d %T.%f",
                     "%m/%d/%y %T", "%d.%m.%Y %T", "%m-%d %T.000", "%y%m%d %T", "%T",
                     str(START_WALL_NS // MS + 10000)):
            stamp = (NOON + datetime.timedelta(seconds=10)).strftime(form)
            with self.subTest(stamp=stamp):
                (self.dir / "one.log").write_text(f"{stamp} request\n")
                logged = self.seconds("--log", "one.log", "--match", "request", "--after=2s",
                                      "--span", "*")
                # A stamp in whole seconds may stand for any instant of its second.
                self.assertIn(logged, ([10, 11], [10, 11, 12]))
                self.assertEqual(self.seconds("--time", f"{stamp},+2s"), [10, 11])

    def test_a_day_from_a_time_of_day(self):
        self.assertEqual(self.seconds("--time", "12:01:53.589,+1d"), list(range(114, 120)))

    def test_options_that_select_take_any_duration(self):
        spans = ("--match", "request", "--span", "*", "--log")
        for text in self.SPELLINGS:
            (self.dir / "took.log").write_text(f"2026-03-14 12:01:50.000 request took {text}\n")
            for argv, first, end in (
                    (("--time", f"12:00:10,+{text}"), 10, 100),
                    (("--time", f"-{text},12:01:50"), 20, 110),
                    (("--time", f"1010,+{text}"), 10, 100),
                    ((*spans, "early.log", f"--after={text}"), 10, 100),
                    ((*spans, "late.log", f"--before={text}"), 20, 110),
                    ((*spans, "early.log", f"--around={text}"), 0, 100),
                    ((*spans, f"early.log,offset={text}", "--after=2s"), 100, 102),
                    (("--match", "took (?<took>.*)", *spans[2:], "took.log"), 20, 110)):
                with self.subTest(argv=argv, text=text):
                    self.assertEqual(self.seconds(*argv), list(range(first, end)))

    def test_options_of_record_take_any_duration(self):
        for text in self.SPELLINGS:
            with self.subTest(text=text):
                self.record("any.data", "--clock-correlate=monotonic_raw", "--sensor", "sensor",
                            f"--clock-interval={text}", f"--sensor-interval={text}",
                            command=["true"])

    def test_a_bad_duration_is_refused_in_the_same_words(self):
        for option in ("--clock-interval", "--sensor-interval"):
            for text, words in ("soon", "is not a time"), ("1m30s99w", "is out of range"):
                result = self.perf("record", f"{option}={text}", "true", status=129)
                self.assertIn(f"{option}={text} {words}", result.stderr)


class OtherTools(WallCase):
    def fold(self, text):
        """Counts stacks, by the strictest rules of inferno and the Firefox Profiler."""
        self.assertRegex(text, r"\A(# =+\n|\S.*? \d+ +(\[\d+\] +)?[\d.]+: )")
        text = re.sub(r"(?m)^#.*\n", "", text)
        stacks, events = collections.Counter(), set()
        for sample in text.strip("\n").split("\n\n"):
            head, *frames = sample.split("\n")
            found = re.fullmatch(r"(\S+) +(\d+) +(?:\[\d+\] +)?[\d.]+: +\d+ +(\S+): *", head)
            self.assertTrue(found, head)
            events.add(found[3])
            for frame in frames:
                self.assertRegex(frame, r"^\t *[0-9a-f]+ .* \(.*\)$")
            stacks[found[1], found[2], *(frame.split()[1] for frame in frames)] += 1
        self.assertEqual(len(events), 1, events)
        return stacks

    def test_markers_leave_the_stacks_alone(self):
        for name, markers in ("plain.data", False), ("marked.data", True):
            r = Recording(self.program, callchains=True, markers=markers)
            r.work(2 * MS, 7 * MS, 101, "serve;parse")
            if markers:
                r.span(MS, 4 * MS, 101, "request\n\tat 12: cycles:")
            r.save(self.dir / name)
        marked = self.perf("script", "-i", "marked.data").stdout
        self.assertIn("B|100|request", marked)
        self.assertEqual(list(self.fold(marked).values()), [5])
        self.assertEqual(self.fold(marked),
                         self.fold(self.perf("script", "-i", "plain.data").stdout))

    def test_sensors_and_tod_leave_the_stacks_alone(self):
        for argv in ("--tod",), ("--sensor", "sensor", "--sensor-interval=1ms"):
            with self.subTest(argv=argv):
                self.record("stacks.data", "-g", *argv)
                text = self.perf("script", "-i", "stacks.data").stdout
                events = self.perf("script", "-i", "stacks.data", "-G", "-F", "event").stdout
                self.assertEqual(sum(self.fold(text).values()), events.count("cpu-clock"))
                self.assertEqual("|sensor|7" in text, "--sensor" in argv)

    def test_diff_has_one_table(self):
        for name in "old.data", "new.data":
            self.record(name, "--tod", "--sensor", "sensor")
        out = self.perf("diff", "old.data", "new.data").stdout
        self.assertEqual(re.findall(r"# Event '(.*)'", out), ["cpu-clock:u"])

    def test_silence_when_no_wall_time_is_unsure(self):
        results = [self.record("still.data", "--tod")]
        for argv in ("script", "--tod"), ("report", "--tod", "--header", "--stdio"):
            results.append(self.perf(*argv, "-i", "still.data"))
        self.assertIn("# wall time : ", results[-1].stdout)
        for result in results:
            self.assertNotRegex(result.stdout + result.stderr, "approximate|unsure")

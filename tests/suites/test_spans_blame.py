# SPDX-License-Identifier: GPL-2.0
"""Blame is earned: what --slowest and --spans say when a span's time is easily mistaken."""
import json
import random
import re
import struct

import harness
import span_recording
from span_recording import MS, SEC, START_NS, US
from test_spans import SpanCase, rows, states
from test_spans_coverage import pause
from test_spans_sources import TOOK, stamp

FREQ = 1 << 10


class BlameCase(SpanCase):
    def log(self, requests, digits=6, regex=TOOK):
        """The options for a log of (name, begin, end), all on thread 101."""
        path = self.dir / "app.log"
        path.write_text("".join(f"{stamp(end, digits)} tid=101 req={name} "
                                f"took={(end - begin) / MS:.3f}ms\n"
                                for name, begin, end in requests))
        return "--log", path, "--match", regex

    def slowest(self, r, *argv):
        return self.report(r, "--slowest", "1", *argv).stdout

    def verdicts(self, r, *argv):
        return rows(self.report(r, "--slowest", "999", "-t,", *argv).stdout)


class Typical(BlameCase):
    def test_a_busy_cpu_does_not_hide_the_extra_work(self):
        for work, named, switches in ((50, True, True), (5, False, True),
                                      (50, True, False), (5, False, False)):
            r = self.recording(switches=switches)
            for i in range(12):
                r.span(i * 10 * MS, (i * 10 + 2) * MS, 101, "r", "parse")
            r.span(SEC, SEC + (work + 500) * MS, 101, "r")
            r.work(SEC, SEC + work * MS, 101, "rebuild")
            if switches:
                r.away(SEC + work * MS, SEC + (work + 500) * MS - 1, 101, preempted=True)
            out = self.slowest(r)
            self.assertRegex(out, "To blame: +" + ("preempted" if switches else "unexplained"))
            self.assertEqual("And:       rebuild" in out, named, out)

    def test_it_leaves_out_the_slow_one(self):
        r = self.recording()
        for i in range(5):
            r.span(i * SEC, i * SEC + (350 if i == 4 else 200) * MS, 101, f"r{i}")
            r.work(i * SEC, i * SEC + 200 * MS, 101, "parse")
        r.work(4 * SEC + 200 * MS, 4 * SEC + 350 * MS, 101, "rebuild")
        out = self.slowest(r)
        self.assertIn("the mean of 4 of the 5 spans", out)
        self.assertRegex(out, r"To blame: +rebuild \(app\): 150\.0 ms more")
        self.assertRegex(out, r"150\.0 ms +0 +150\.0 ms +rebuild")
        self.assertRegex(out, r"350\.0 ms +200\.0 ms +150\.0 ms +sampled")

    def test_running_time_that_is_mostly_one_function_names_it(self):
        """Running is over a fifth of the span, and rebuild() alone just under."""
        r = self.recording(switches=True)
        r.span(0, 1000 * MS, 101, "request")
        r.work(0, 180 * MS, 101, "rebuild")
        r.work(180 * MS, 220 * MS, 101, "parse")
        r.away(220 * MS, 1000 * MS - 1, 101, preempted=True)
        self.assertRegex(self.slowest(r), r"To blame: +preempted.*\n +And: +rebuild .*: 180.0 ms")

    def test_it_leaves_out_what_was_not_recorded(self):
        """Each request works for 50 ms, and the last then waits for 30."""
        for nr_recorded, typical in (2, "the mean of 2 of the 10"), (0, "none; .* of the 10"):
            r = self.recording(switches=True)
            for i in range(10):
                begin = (i + 1) * SEC
                r.span(begin, begin + (80 if i == 9 else 50) * MS, 101, "request")
                r.work(begin, begin + 50 * MS, 101, "parse")
                if nr_recorded <= i < 9:
                    pause(r, begin + MS, begin + 49 * MS)
                    r.records = [each for each in r.records if each[0] != begin + 50 * MS]
                    r.marker(begin + 50 * MS, 101, f"E|100|#{i + 1}")
            r.away(10 * SEC + 50 * MS, 10 * SEC + 80 * MS - 1, 101)
            out = self.slowest(r)
            self.assertRegex(out, f"Typical: +{typical} spans")
            self.assertIn("1.6 times the median of 50.00 ms", out)
            self.assertNotRegex(out, r"parse \(app\): .* more than typical")
            if nr_recorded:
                self.assertRegex(out, r"To blame: +blocked.*: 30.00 ms more than typical")


class Logged(BlameCase):
    def loop(self, length):
        """Requests that never sleep, with sleep between them."""
        r, rng, requests = self.recording(switches=True, markers=False), random.Random(1), []
        for i in range(50):
            begin = (i + 1) * 10 * MS + rng.randrange(MS)
            r.away(requests[-1][2] + US if i else 1, begin - US, 101)
            r.sample(begin + length // 2, 101, "parse")
            requests.append((f"r{i}", begin, begin + length))
        r.away(requests[-1][2] + US, SEC, 101)
        return r, requests

    def test_coarse_stamps_invent_no_blocking(self):
        for length in 50 * US, 1500 * US, 3 * MS:
            r, requests = self.loop(length)
            argv = self.log(requests, digits=3)
            running, *rest, unknown = states(self.table(r, *argv, "--span-fold")["r*"])
            self.assertEqual((rest, running + unknown), ([0, 0], 50 * length))
            self.assertGreaterEqual(running, 50 * (length - MS))
            for row in self.verdicts(r, *argv).values():
                self.assertEqual(sum(states(row)), length)
            self.assertIn("finer stamps", self.report(r, *argv, "--spans").stdout)

    def test_what_ran_next_to_a_span_is_not_blamed(self):
        r = self.recording(markers=False)
        r.work(0, 900 * MS, 101, "other")
        r.work(2 * SEC, 3 * SEC, 102, "idle")
        argv = self.log([("r", 900 * MS, 950 * MS)], digits=0)
        self.assertEqual(self.verdicts(r, *argv)["r"]["function"], "")
        self.assertIn("which may be other requests'", self.slowest(r, *argv))

    def test_a_span_that_began_before_the_recording(self):
        r = self.recording(switches=True, markers=False)
        r.work(0, 1500 * MS, 101, "parse")
        r.sample(1, 101, "parse")
        argv = self.log([("r", -2 * SEC, SEC)], digits=9)
        out = self.slowest(r, *argv)
        self.assertRegex(out, r"Began: +2026-03-14 11:59:58\.000")
        self.assertRegex(out, r"To blame: +not recorded.*: 2\.00\d s\n +And: +parse")
        row = self.verdicts(r, *argv)["r"]
        self.assertEqual((sum(states(row)), row["blocked_ns"]), (3 * SEC, "0"))


class ManyThreads(BlameCase):
    """Thread 101 waits for 300 ms while thread 102 computes, and the log names neither."""

    def setUp(self):
        self.r = self.recording(switches=True, markers=False)
        self.r.work(0, 110 * MS, 101, "parse")
        self.r.away(110 * MS, 410 * MS, 101)
        self.r.work(0, 600 * MS, 102, "other")
        self.r.work(410 * MS, 600 * MS, 101, "parse")
        self.argv = self.log([("r", 100 * MS, 420 * MS)], 9, r"req=(?<name>r) took=(?<took>\S+)")

    def test_no_thread_is_blamed(self):
        row = self.verdicts(self.r, *self.argv)["r"]
        self.assertEqual((row["function"], row["cause"]), ("", "unknown"))
        self.assertRegex(self.slowest(self.r, *self.argv),
                         r"To blame: +not known, as it covers many threads.*\n.*tid group")

    def test_tid_narrows_the_times_too(self):
        row = self.verdicts(self.r, *self.argv, "--tid", "101")["r"]
        self.assertEqual((states(row), row["cause"]), ([20 * MS, 0, 300 * MS, 0], "blocked"))

    def test_one_thread_needs_no_name(self):
        r = self.recording(switches=True, markers=False)
        r.work(0, 600 * MS, 101, "parse")
        self.assertEqual(self.verdicts(r, *self.argv)["r"]["function"], "parse")


class Shared(BlameCase):
    def test_a_request_that_only_sleeps_is_not_blamed_for_anothers_work(self):
        for switches in True, False:
            r = self.recording(switches=switches)
            for text, when in ("S|100|cpu|1", 1), ("S|100|db|2", 50 * MS), \
                    ("F|100|cpu|1", 500 * MS), ("F|100|db|2", 700 * MS):
                r.marker(when, 101, text)
            r.work(100 * MS, 500 * MS, 101, "rebuild")
            if switches:
                r.away(50 * MS + 1, 100 * MS, 101)
                r.away(500 * MS + 1, 700 * MS - 1, 101)
            row = self.verdicts(r)["db"]
            self.assertEqual((row["function"], row["cause"]), ("", "unknown"))
            self.assertAlmostEqual(int(row["unknown_ns"]), 400 * MS, delta=10)
            for argv in ["--slowest", "1"], ["--spans"]:
                self.assertIn("perf_marker_async_enter()", self.report(r, *argv).stdout)

    def beside_nested_spans(self, tid, first):
        r = self.recording(switches=True)
        r.marker(10 * MS, 101, "S|100|db|1")
        r.marker(420 * MS, 101, "F|100|db|1")
        if tid != 101:
            r.away(10 * MS + 1, 420 * MS - 1, 101)
        r.span(first, first + 5 * MS, tid, "compute", "rebuild")
        r.span(20 * MS, 400 * MS, tid, "compute", "rebuild")
        return self.verdicts(r)["db"]

    def test_nor_for_another_threads_own_requests(self):
        row = self.beside_nested_spans(102, first=MS)
        self.assertEqual((row["function"], row["cause"]), ("", "unknown"))

    def test_but_nested_spans_may_be_its_steps(self):
        for tid, first in (102, 11 * MS), (101, MS):
            self.assertEqual(self.beside_nested_spans(tid, first)["function"], "rebuild")


class Cycles(span_recording.Recording):
    """Cycles, asked for at 1000 Hz, on a CPU of 2 GHz."""

    def attrs(self):
        attrs = super().attrs()
        flags, = struct.unpack_from("<Q", attrs[0], 40)
        attrs[0] = (struct.pack("<IIQQ", 0, 128, 0, 1000) + attrs[0][24:40]
                    + struct.pack("<Q", flags | FREQ) + attrs[0][48:])
        return attrs

    def burn(self, begin, end, step, function):
        for time in range(begin + step, end + 1, step):
            self.add(time, span_recording.SAMPLE, span_recording.USER,
                     struct.pack("<QQIIQQ", 1, self.program.address[function], self.task(101), 101,
                                 START_NS + time, 2 * step))


class Periods(BlameCase):
    def setUp(self):
        """Ten times as many samples in parse(), for a quarter of the time."""
        self.r = Cycles(self.program)
        self.r.burn(0, 10 * MS, MS, "idle")
        self.r.span(100 * MS, 700 * MS, 101, "r")
        self.r.burn(100 * MS, 150 * MS, 100 * US, "parse")
        self.r.burn(450 * MS, 650 * MS, 4 * MS, "rebuild")

    def test_a_sample_weighs_its_period(self):
        out = self.slowest(self.r)
        self.assertRegex(out, r"And: +rebuild \(app\): 200\.0 ms")
        self.assertRegex(out, r"50\.00 ms +n/a +n/a +parse")
        self.assertRegex(out, r"350\.0 ms +n/a +n/a +unexplained")

    def test_sleep_between_samples_does_not_lengthen_a_cycle(self):
        """Each request works for 1 ms and waits for 9, so that few samples follow in one burst."""
        r, rng = Cycles(self.program), random.Random(1)
        r.burn(0, 4 * MS, MS, "idle")
        for begin in range(10 * MS, SEC, 10 * MS):
            r.span(begin, begin + 9 * MS, 101, "r")
            at = begin + rng.randrange(8 * MS)
            r.burn(at, at + MS, MS, "parse")
        self.assertIn("sampled 99.00 ms", self.report(r, "--spans").stdout)

    def test_in_the_timeline_too(self):
        trace = self.dir / "trace.json"
        harness.perf("timeline", "-i", self.r.save(self.dir / "perf.data"), "-o", trace)
        took_us = sum(event["ts"] * (1 if event["ph"] == "E" else -1)
                      for event in json.loads(trace.read_text())["traceEvents"]
                      if event["name"] == "rebuild")
        self.assertAlmostEqual(took_us, 200_000, delta=4000)


class Failure(BlameCase):
    def test_out_of_memory_is_a_failure(self):
        r = self.recording()
        for i in range(100_000):
            r.span(i * 10, i * 10 + 5, 101, f"r{i}")
        path, failures = r.save(self.dir / "perf.data"), 0
        for megabytes in range(24, 200, 8):
            result = harness.run("prlimit", f"--as={megabytes << 20}", harness.PERF, "report", "-i",
                                 path, "--spans", "-t,", status=None)
            if not result.returncode:
                break
            failures += bool(re.search("memory", result.stderr))
        self.assertEqual((result.returncode, len(rows(result.stdout))), (0, 100_000))
        self.assertGreater(failures, 0)

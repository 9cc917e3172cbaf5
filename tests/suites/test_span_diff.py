# SPDX-License-Identifier: GPL-2.0
"""perf diff --spans, on recordings whose differences were arranged."""
import csv
import datetime
import math
import random

from harness import Case, compile_c, lengthy, perf
from span_recording import MS, START_WALL_NS, US, Program, Recording

MARKS = ("slower", "faster")


def diff(*argv):
    rows = csv.DictReader(perf("diff", "--spans", "-t,", *argv).stdout.splitlines())
    return {row["span"]: row for row in rows}


def marks(rows):
    return {(name, p): row[f"{p}_change"] for name, row in rows.items() for p in ("p50", "p99")
            if row[f"{p}_change"] in MARKS}


class Synthetic(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = Program(cls.dir, "serve", "parse", "checksum", "rebuild")

    def save(self, name, spans, **options):
        """Each span is its name and parts: a length, and a stack or "asleep" or None."""
        recording, now = Recording(self.program, callchains=True, **options), MS
        for span, *parts in spans:
            begin = now
            for length, what in parts:
                if what == "asleep":
                    recording.away(now + 1, now + length - 1, 101)
                elif what:
                    recording.work(now, now + length, 101, what)
                now += length
            recording.span(begin, now, 101, span)
            now += MS
        return recording.save(self.dir / name)

    def lengths(self, name, by_name):
        return self.save(name, [(span, (int(length), None))
                                for span, lengths in by_name.items() for length in lengths])

    def test_each_change_is_marked_and_has_its_cause(self):
        def build(name, new):
            spans = []
            for i in range(300):
                base = (2 * MS + i * 77 % 300 * US, "serve;parse")
                spans += [("get", base, (3 * MS * new, "serve;checksum")),
                          ("put", base, *[(5 * MS, "asleep")] * new),
                          ("scan", base, (40 * MS * (new and i % 15 == 0), "serve;rebuild")),
                          ("ping", base)]
            spans.append(("=new\x1b" if new else "gone", base))
            return self.save(name, spans, switches=True)

        old, new = build("old", False), build("new", True)
        rows = diff(old, new)
        self.assertEqual(set(marks(rows)), {("get", "p50"), ("get", "p99"), ("put", "p50"),
                                            ("put", "p99"), ("scan", "p99")})
        self.assertEqual([rows["get"][key] for key in
                          ("old_count", "new_count", "p50_old_ns", "p50_new_ns", "p99_new_ns")],
                         ["300", "300", "2149000", "5149000", "5296000"])
        self.assertEqual([rows["gone"][key] for key in ("new_count", "p50_new_ns", "p50_change")],
                         ["0", "", "unknown"])
        self.assertIn(r"'=new\x1b", rows)

        for rows, trend in ((rows, "slower"), (diff(new, old), "faster")):
            self.assertEqual(set(marks(rows).values()), {trend})
            for name, p, cause, function, ms in (("get", "p50", "running", "checksum", 3),
                                                 ("put", "p50", "blocked", "", 5),
                                                 ("scan", "p99", "running", "rebuild", 40)):
                row = rows[name]
                self.assertEqual((row[f"{p}_cause"], row[f"{p}_function"]), (cause, function))
                self.assertAlmostEqual(int(row[f"{p}_cause_ns"]) / MS, ms, delta=0.1)

        text = perf("diff", "--spans", old, new).stdout
        self.assertRegex(text, r"\+140% \*.*get\n +p50 slower: checksum \(app\): 3.000 ms more\n")
        self.assertEqual(list(diff("--span", "p*", old, new)), ["put", "ping"])
        self.assertEqual(diff("--time", "1000,1000.1", old, new)["ping"]["old_count"], "8")

    def test_chance_marks_nothing_among_many_names(self):
        """Not even with no margin, long tails, and each length much like the one before."""
        rng = random.Random(1)

        def lengths(memory):
            level = rng.gauss(0, 1)
            for _ in range(200):
                level = memory * level + math.sqrt(1 - memory**2) * rng.gauss(0, 1)
                yield 100 * US * math.exp(level)

        for memory in (0, 0.8):
            files = [self.lengths(side, {f"n{i}": lengths(memory) for i in range(150)})
                     for side in "ab"]
            rows = diff("--margin=0", *files)
            self.assertEqual({row["p50_change"] for row in rows.values()}, {"none"})
            self.assertEqual(marks(rows), {})

    def test_one_stall_is_chance_but_as_many_slow_spans_apart_are_not(self):
        old = self.lengths("old", {"a": [MS + i for i in range(1000)]})
        for slow, expected in ((range(500, 540), {}),
                               (range(0, 1000, 25), {("a", "p99"): "slower"})):
            new = self.lengths("new", {"a": [MS + i + 9 * MS * (i in slow) for i in range(1000)]})
            self.assertEqual(marks(diff(old, new)), expected)

    def test_the_chance_is_that_of_the_exact_test_and_few_spans_are_unknown(self):
        for count, change, chance in ((8, "slower", f"{2 / math.comb(16, 8):.2g}"),
                                      (4, "unknown", "")):
            row = diff(self.lengths("old", {"a": [MS] * count}),
                       self.lengths("new", {"a": [9 * MS] * count}))["a"]
            self.assertEqual((row["p50_change"], row["p50_chance"], row["p99_change"]),
                             (change, chance, "unknown"))

    def test_margin_and_names_with_ids(self):
        files = [self.lengths(side, {f"request {first + i}": [length + i] for i in range(30)})
                 for side, first, length in (("old", 0, 1000 * US), ("new", 70, 1050 * US))]
        self.assertEqual(diff(*files)["request *"]["p50_change"], "none")
        self.assertEqual(marks(diff("--margin=3", *files)), {("request *", "p50"): "slower"})
        self.assertEqual(len(diff("--no-span-fold", *files)), 60)

    def test_each_recording_has_its_own_log(self):
        argv = ["--match", r"tid=(?<tid>\d+) took=(?<took>\S+)"]
        for side, stack, ms in (("old", "serve;parse", 2), ("new", "serve;checksum", 6)):
            recording, lines = Recording(self.program, callchains=True, markers=False), []
            recording.sample(0, 102, "serve")
            recording.sample(400 * MS, 102, "serve")
            for end in range(10 * MS, 310 * MS, 10 * MS):
                recording.work(end - ms * MS, end, 101, stack)
                stamp = datetime.datetime.fromtimestamp((START_WALL_NS + end) / 1e9,
                                                        datetime.timezone.utc)
                lines.append(f"{stamp:%FT%T.%fZ} tid=101 took={ms}ms\n")
            (self.dir / f"{side}.log").write_text("".join(lines))
            argv += ["--log", self.dir / f"{side}.log", recording.save(self.dir / side)]
        (row,) = diff(*argv).values()
        self.assertEqual((row["p50_old_ns"], row["p50_new_ns"], row["p50_function"]),
                         ("2000000", "6000000", "checksum"))

    def test_mistakes_are_refused(self):
        good, empty = self.lengths("good", {"a": [MS]}), self.lengths("empty", {})
        for argv, status, message in (
                ([good, empty], 1, "empty:\nError:\nThis recording has no markers"),
                ([good, self.dir / "missing"], 1, "No such file"),
                ([good, good, good], 129, "compares two recordings"),
                (["--log", "-", "--match", "x", good, good], 1, "one --log file for both"),
                (["--stream", good, good], 129, "unknown option")):
            result = perf("diff", "--spans", *argv, status=status)
            self.assertIn(message, result.stderr)
            self.assertEqual(result.stdout, "")


@lengthy
class RealProgram(Case):
    def record(self, name, *flags):
        program = compile_c("two-builds", self.dir, *flags).rename(self.dir / name)
        if "only how long" in perf("record", "--markers", "--waits=target", "-e", "cpu-clock",
                                   "-F", "5000", "--call-graph", "dwarf,1024",
                                   "-o", f"{program}.data", program).stderr:
            self.skipTest("recording where threads wait needs privileges")
        return f"{program}.data"

    def test_an_event_that_is_not_time_is_not_blamed(self):
        for name, flags in (("old", []), ("new", ["-DREGRESSED"])):
            perf("record", "--markers", "-e", "page-faults", "-c1", "-o", self.dir / name,
                 compile_c("two-builds", self.dir, *flags))
        result = perf("diff", "--spans", self.dir / "old", self.dir / "new")
        self.assertRegex(result.stdout, r"% \*.*get\n")
        self.assertNotIn("slower:", result.stdout)
        self.assertIn("No cause is named", result.stderr)

    def test_a_second_run_is_no_change_and_a_second_build_is(self):
        old, again, new = self.record("a"), self.record("b"), self.record("c", "-DREGRESSED")
        rows = diff(old, again)
        self.assertEqual([row["p50_change"] for row in rows.values()], ["none"] * 3)
        self.assertEqual(marks(rows), {})

        self.assertEqual(marks(diff(old, new)),
                         {("get", "p50"): "slower", ("put", "p50"): "slower"})
        text = perf("diff", "--spans", old, new).stdout
        self.assertIn(": checksum (c): ", text)
        self.assertIn(": waiting out a sleep or timeout, in back_off (c): ", text)

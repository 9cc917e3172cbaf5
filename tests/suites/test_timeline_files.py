# SPDX-License-Identifier: GPL-2.0
"""perf timeline on logs and tables alone: the merge, its options, each format and -o."""
import os
import random
import re
import resource
import signal
import subprocess
import time

from harness import FIXTURES, PERF, Case, environment, perf, scratch
from timeline_output import Picture, Trace, iso, lines

T = 1798197318 * 10**9  # 2026-12-25 11:15:18 UTC
MS = 10**6
HOSTILE = (b'"quote" back\\slash </text><script>alert(1)</script> ]]> &amp; %s%n '
           b'\x1b[2J \x07 \xff\xc3 \xed\xa0\x80 \xef\xbf\xbf \xe2\x80\xae caf\xc3\xa9')


class Files(Case):
    def write(self, name, rows, separator=" ", header=None):
        """A file with a line for each (milliseconds after T, text)."""
        path = self.dir / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join([f"{header}\n"] * bool(header) + [
            f"{iso(T + round(ms * MS))}{separator}{text}\n" for ms, text in rows]))
        return path

    def table(self, name, header, rows):
        return self.write(name, rows, ",", f"time,{header}")

    def refused(self, *argv, **options):
        result = perf("timeline", *argv, status=None, **options)
        self.assertIn(result.returncode, (1, 129), result.stderr)
        self.assertFalse(result.stdout)
        return result.stderr


def words(entries):
    """What follows the stamp of each log line, and all of any other entry."""
    return [re.sub(r"^2026\S+ ", "", entry.text) for entry in entries]


class Text(Files):
    def test_logs_and_a_table_are_merged_each_with_its_source(self):
        web = self.write("web.log", [(1, "one"), (4, "four\n  at f()\n\n  at g()"), (5, "five")])
        db = self.write("database.log", [(2, "two"), (5, "tie")])
        meter = self.table("meter.csv", "power [W],fan", [(3, "12.5,900"), (6, "[N/A],1e3")])
        result = perf("timeline", "--log", web, "--log", db, "--csv", meter)
        self.assertEqual(result.stdout, """\
2026-12-25 11:15:18.001000000 web.log       2026-12-25T11:15:18.001000000Z one
2026-12-25 11:15:18.002000000 database.log  2026-12-25T11:15:18.002000000Z two
2026-12-25 11:15:18.003000000 meter.csv     power=12.5 W, fan=900
2026-12-25 11:15:18.004000000 web.log       2026-12-25T11:15:18.004000000Z four
                                              at f()
                                            \n\
                                              at g()
2026-12-25 11:15:18.005000000 web.log       2026-12-25T11:15:18.005000000Z five
2026-12-25 11:15:18.005000000 database.log  2026-12-25T11:15:18.005000000Z tie
2026-12-25 11:15:18.006000000 meter.csv     power=n/a, fan=1000
""")

    def test_many_logs_out_of_order_give_every_line_once(self):
        rng = random.Random(1)
        logs = [[(rng.randrange(500), f"{log}-{n}") for n in range(200)] for log in range(12)]
        argv = [word for n, rows in enumerate(logs)
                for word in ("--log", self.write(f"{n}.log", rows))]
        expected = sorted((row for rows in logs for row in rows), key=lambda row: row[0])
        self.assertEqual(words(lines(*argv)), [text for _, text in expected])

    def test_times_are_in_the_readers_zone(self):
        output = perf("timeline", "--log", self.write("a.log", [(0, "x")]), env={"TZ": "JST-9"})
        self.assertTrue(output.stdout.startswith("2026-12-25 20:15:18.000000000 a.log "))

    def test_sources_of_one_name_are_told_apart(self):
        first, second = self.write("a/x.log", [(1, "a")]), self.write("b/x.log", [(2, "b")])
        entries = lines("--log", first, "--log", second, "--log", first)
        self.assertEqual(len({entry.source for entry in entries}), 3)

    def test_times_off_the_wall_are_seconds_and_are_not_mixed_with_dates(self):
        dmesg = self.dir / "dmesg"
        dmesg.write_text("[    1.500000] early\n[   12.250000] late\n")
        self.assertEqual(perf("timeline", "--log", dmesg, "--time", "2,13").stdout,
                         "12.250000000 dmesg  [   12.250000] late\n")
        self.assertIn("seconds", self.refused("--log", dmesg, "--time", "11:15:18,"))

        app = self.write("app.log", [(2000, "between")])
        self.assertIn("start=", self.refused("--log", dmesg, "--log", app))
        entries = lines("--log", f"{dmesg},start=2026-12-25T11:15:18", "--log", app)
        self.assertEqual([entry.source for entry in entries], ["dmesg", "app.log", "dmesg"])

    def test_mistakes_are_refused_by_name(self):
        log = self.write("a.log", [(1, "x")])
        for argv, message in [
                ([log], "-i, --log or --csv"),
                (["-i", log], "goes with --log"),
                (["-i", self.dir / "none"], "No such file"),
                (["--log", log, "--format", "pdf"], "text, trace-json, firefox and svg"),
                (["--log", log, "--tid", "main"], "--tid 'main'"),
                (["--log", log, "--around", "1s"], "--match"),
                (["--log", log, "--match", "("], "--match"),
                (["--log", log, "--span", "x"], "no line has a duration"),
                (["--log", log, "--match", "y", "--around", "1s"], "No log line"),
                (["--log", log, "--time", "noon"], "noon"),
                (["--log", log, "--time", "2020-01-01 10:00,+1s"], "2026-12-25 11:15:18"),
                (["--csv", log, "--match", "x"], "--log"),
                (["--log", "-", "-i", "-"], "standard input")]:
            with self.subTest(argv):
                self.assertIn(message, self.refused(*argv))


class Choosing(Files):
    TOOK = r"GET (?<name>\S+) tid=(?<tid>\d+) took=(?<took>\S+)"

    def setUp(self):
        self.web = self.write("web.log", [(20, "GET /a tid=7 took=10ms"), (50, "idle"),
                                          (200, "GET /slow tid=8 took=100ms"), (300, "bye")])
        self.gc = self.write("gc.log", [(5, "gc 1"), (15, "gc 2"), (150, "gc 3"), (250, "gc 4")])
        self.both = ["--log", self.web, "--log", self.gc]

    def test_time(self):
        self.assertEqual(words(lines(*self.both, "--time", "11:15:18.015,+35ms")),
                         ["gc 2", "GET /a tid=7 took=10ms", "idle"])
        self.assertEqual(words(lines(*self.both, "--time", f"{iso(T + 250 * MS)},")),
                         ["gc 4", "bye"])

    def test_time_finer_than_the_stamps_is_widened_with_a_note(self):
        coarse = self.dir / "coarse.log"
        coarse.write_text("".join(f"2026-12-25 11:15:{s} second {s}\n" for s in (17, 18, 19)))
        result = perf("timeline", "--log", coarse, "--time", "11:15:18.4,11:15:18.6")
        self.assertRegex(result.stdout, r"\A.* second 18\n\Z")
        self.assertIn("widened", result.stderr)

    def test_match_shows_what_went_on_while_a_request_was_served(self):
        self.assertEqual(words(lines(*self.both, "--match", self.TOOK)), [
            "tid 7: begin /a (10.000 ms)", "gc 2", "GET /a tid=7 took=10ms",
            "tid 7: end /a (10.000 ms)",
            "tid 8: begin /slow (100.000 ms)", "gc 3", "GET /slow tid=8 took=100ms",
            "tid 8: end /slow (100.000 ms)"])

    def test_span_and_tid_pick_among_matches(self):
        for option in (["--span", "/s*"], ["--tid", "8"]):
            entries = lines(*self.both, "--match", self.TOOK, *option)
            self.assertEqual([e.text[-4:] for e in entries if e.source == "gc.log"], ["gc 3"])
        self.assertIn("out of 2", self.refused(*self.both, "--match", self.TOOK, "--span", "/b"))

    def test_match_on_a_pipe(self):
        piped = lines("--log", "-", "--match", "idle", "--after", "200ms",
                      input=self.web.read_bytes())
        self.assertIn("GET /slow tid=8 took=100ms", words(piped))
        self.assertNotIn("bye", words(piped))

    def test_match_without_a_length_picks_lines(self):
        self.assertEqual(words(lines(*self.both, "--match", "idle|gc [14]")),
                         ["gc 1", "idle", "gc 4"])

    def test_a_span_under_way_is_shown_at_the_start_of_the_range(self):
        entries = lines(*self.both, "--match", self.TOOK, "--time", "11:15:18.140,+20ms")
        self.assertEqual([(entry.ns - T, word) for entry, word in zip(entries, words(entries))],
                         [(140 * MS, "tid 8: inside /slow (100.000 ms)"), (150 * MS, "gc 3")])


class Formats(Files):
    def hostile(self):
        log = self.dir / os.fsdecode(b'<a&"\xff\x1b>.log')
        log.write_bytes(b"".join(iso(T + n * 10**9).encode() + b" " + text + b"\n" for n, text in
                                 enumerate([b"<script>&", b"plain", b"plain", HOSTILE])))
        table = self.dir / "hostile.csv"
        table.write_bytes(b'time,"<b>""x\\\x1b\xff [<&>]"\n' + iso(T).encode() + b",1\n")
        return ["--log", log, "--csv", table]

    def test_text_stays_text_in_each_format(self):
        argv = self.hostile()
        self.assertIn(r"\x1b[2J \x07 \xff\xc3", lines(*argv)[-1].text)
        name = Trace(*argv).of("i")[-1]["name"]
        self.assertIn('"quote" back\\slash </text><script>', name)
        self.assertIn("\x1b[2J \x07 \\xff\\xc3", name)
        self.assertTrue(name.endswith("café"))
        self.assertIn("<script>&", Picture(*argv).texts)

    def test_any_bytes_give_valid_output(self):
        rng = random.Random(2)
        alphabet = [byte for byte in range(1, 256) if byte not in b"\r\n"]
        log = self.dir / "noise.log"
        log.write_bytes(b"".join(
            iso(T + n * MS).encode() + b" a line of the usual kind, and then: " * 3 +
            bytes(rng.choices(alphabet, k=rng.randrange(20))) + b" took=1ms\n" for n in range(500)))
        argv = ["--log", log, "--match", r"then: (?<name>[^:]*)", "--around", "90ms"]
        self.assertEqual(sum("took" in entry.text for entry in lines(*argv)), 500)
        self.assertEqual(len(Trace(*argv).of("i")), 500)
        self.assertIn("500 entries", Picture(*argv).texts)

    def test_trace_keeps_nanoseconds_in_a_double(self):
        month = 30 * 86400 * 10**9
        log = self.dir / "ns.log"
        times = [T + 123456789, T + 123456790, T + month + 1]
        log.write_text("".join(f"{iso(ns)} x\n" for ns in times))
        trace = Trace("--log", log)
        origin = int(trace.root["otherData"]["origin_ns"])
        self.assertEqual([origin + round(float(e["ts"]) * 1000) for e in trace.events], times)
        self.assertEqual([e["args"]["time"] for e in trace.events], [iso(ns) for ns in times])
        self.assertEqual(trace.root["otherData"]["origin"], iso(T))

    def test_trace_has_all_of_a_long_entry(self):
        text = "é" * 500 + "\n\tat f()"
        event, = Trace("--log", self.write("long.log", [(0, text)])).events
        self.assertEqual(event["args"]["text"], f"{iso(T)} {text}")
        self.assertEqual(event["name"], f"{iso(T)} " + "é" * 112)

    def test_trace_counters_start_with_their_interval_and_omit_the_unavailable(self):
        table = self.table("p.csv", "power [W]", [(1000, "1.5"), (2000, "[N/A]"), (3000, "0")])
        for rows, last_ms in (("point", 3000), ("interval", 2000)):
            counters = Trace("--csv", f"{table},rows={rows}").of("C")
            self.assertEqual([(e["name"], e["args"]) for e in counters],
                             [("power", {"W": 1.5}), ("power", {"W": 0})])
            self.assertEqual(counters[-1]["ns"], T + last_ms * MS)

    def test_trace_puts_overlapping_spans_on_rows_where_they_do_not(self):
        rng = random.Random(3)
        log = self.write("busy.log", [(200 + n, f"took={rng.randrange(1, 200)}ms")
                                      for n in range(600)])
        trace = Trace("--log", log, "--match", r"took=(?<took>\S+)")
        self.assertEqual([item for item in trace.slices if item.parents], [])
        self.assertEqual(len({event["tid"] for event in trace.of("X")}), 64)
        self.assertEqual(len(trace.slices) + len(trace.of("b")), 600)

    def test_picture_is_to_scale(self):
        log = self.write("a.log", [(100, "a took=100ms"), (1000, "b took=250ms")])
        picture = Picture("--log", log, "--match", r"(?<name>\w) took=(?<took>\S+)")
        self.assertEqual([(rect.get("x"), rect.get("width")) for rect in
                          picture.styled("rect", "span")], [("200.0", "97.6"), ("932.0", "244.0")])
        self.assertIn("b (250.000 ms)", picture.texts)
        self.assertIn("11:15:18.4", picture.texts)

    def test_picture_labels_the_one_error_in_a_busy_log(self):
        log = self.write("a.log", [(n, "ERROR disk full" if n == 777 else "errors=0 so far")
                                   for n in range(2000)])
        self.assertEqual([text.text for text in Picture("--log", log).styled("text", "alarm")],
                         ["ERROR disk full"])

    def test_picture_does_not_draw_the_unavailable_as_zero(self):
        table = self.table("gpu.csv", "fan,power [W]", [
            (n * 100, "[N/A]," + ("[N/A]" if n == 2 else str(5 + n))) for n in range(5)])
        picture = Picture("--csv", table)
        self.assertLessEqual({"not available", "5 to 9 W"}, set(picture.texts))
        self.assertEqual([path.get("d").count("M") for path in picture.styled("path", "trace")],
                         [0, 2])

    def test_picture_is_bounded_and_says_what_it_left_out(self):
        rng = random.Random(4)
        log = self.write("a.log", [(n / 10, f"tid={n % 300 + 1} took=1ms") for n in range(60000)])
        table = self.table("wide.csv", ",".join(f"c{n}" for n in range(50)), [
            (3 * n, ",".join(str(rng.randrange(99)) for _ in range(50))) for n in range(2000)])
        picture = Picture("--log", log, "--csv", table,
                          "--match", r"tid=(?<tid>\d+) took=(?<took>\S+)")
        self.assertLess(len(picture.bytes), 1 << 20)
        self.assertLess(int(picture.root.get("height")), 1600)
        self.assertRegex(picture.texts[-1], r"No room in the picture for \d+ of the 351 rows")
        self.assertLessEqual({"60000 entries", "c0", "tid 1"}, set(picture.texts))

    def test_one_entry_or_none_is_still_valid(self):
        argv = ["--log", self.write("a.log", [(0, "alone")])]
        self.assertIn("alone", Picture(*argv).texts)
        self.assertEqual(Picture(*argv, "--match", "other").texts, ["Nothing to show."])
        self.assertEqual(Trace(*argv, "--match", "other").events, [])
        self.assertIn("empty", perf("timeline", *argv, "--match", "other").stderr)


class Output(Files):
    def setUp(self):
        self.dir = scratch()
        self.log = self.write("a.log", [(n, "x" * 100) for n in range(5000)])
        self.out = self.dir / "out"
        self.out.write_text("good")

    def assert_untouched(self):
        self.assertEqual(self.out.read_text(), "good")
        self.assertEqual(sorted(os.listdir(self.dir)), ["a.log", "out"])

    def test_the_suffix_picks_the_format_unless_one_is_given(self):
        for name, more, start in (("t.json", [], "{"), ("t.SVG", [], "<?xml"), ("t", [], "2026"),
                                  ("u.svg", ["--format", "text"], "2026")):
            self.assertFalse(perf("timeline", "--log", self.log, "-o", self.dir / name,
                                  *more).stdout)
            self.assertTrue((self.dir / name).read_text().startswith(start), name)

    def test_an_input_is_never_the_output(self):
        before = self.log.read_bytes()
        (self.dir / "soft").symlink_to("a.log")
        os.link(self.log, self.dir / "hard")
        for name in ("a.log", "soft", "hard"):
            self.assertIn("also an input", self.refused("--log", self.log, "-o", self.dir / name))
        with open(self.log) as stdin:
            self.assertIn("also an input", self.refused("--log", "-", "-o", self.log, stdin=stdin))
        with open(self.log, "a") as stdout:
            self.assertIn("also an input", self.refused("--log", self.log, stdout=stdout))
        self.assertIn("also an input", self.refused("-i", self.dir, "-o", self.log))
        self.assertEqual(self.log.read_bytes(), before)

    def test_a_recording_is_never_replaced(self):
        self.out.write_bytes(b"PERFILE2" + bytes(200))
        self.assertIn("is a recording", self.refused("--log", self.log, "-o", self.out))
        self.assertEqual(self.out.stat().st_size, 208)

    def test_a_bad_input_leaves_the_old_file(self):
        self.refused("--log", self.log, "--log", self.dir / "none", "-o", self.out)
        self.assert_untouched()

    def test_a_failed_write_leaves_the_old_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))
        self.assertIn("File too large",
                      self.refused("--log", self.log, "-o", self.out, preexec_fn=limit))
        self.assert_untouched()
        self.assertIn("No space left", self.refused("--log", self.log, "-o", "/dev/full"))
        self.assertIn("No such file", self.refused("--log", self.log, "-o", self.dir / "no/out"))

    def test_a_signal_leaves_the_old_file(self):
        with subprocess.Popen([PERF, "timeline", "--log", "-", "-o", self.out],
                              stdin=subprocess.PIPE, env=environment()) as child:
            while len(os.listdir(self.dir)) < 3 and child.poll() is None:
                time.sleep(0.01)
            child.terminate()
            self.assertEqual(child.wait(), -signal.SIGTERM)
        self.assert_untouched()

    def test_it_is_no_more_readable_than_any_input(self):
        private = self.dir / "perf.data"
        private.write_bytes((FIXTURES / "clocks-v1.data").read_bytes())
        for mode, wanted in ((0o600, 0o600), (0o640, 0o600), (0o644, 0o644)):
            private.chmod(mode)
            self.out.chmod(0o644)
            for out in (self.out, self.dir / f"new{mode}"):
                perf("timeline", "-i", private, "--log", self.log, "-o", out, umask=0o022)
                self.assertEqual(oct(out.stat().st_mode & 0o777), oct(wanted))

    def test_a_link_and_the_mode_survive(self):
        self.out.chmod(0o640)
        link = self.dir / "link"
        link.symlink_to("out")
        perf("timeline", "--log", self.log, "-o", link)
        self.assertTrue(link.is_symlink())
        self.assertEqual(self.out.stat().st_mode & 0o777, 0o640)
        self.assertEqual(self.out.read_text().count("\n"), 5000)

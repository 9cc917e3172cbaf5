# SPDX-License-Identifier: GPL-2.0
"""Logs and tables, as perf timeline reads them."""
import csv
import gzip
import os
import random
import re
import shutil
import time
import unittest

from harness import FIXTURES, PERF, SHARED, TOP, Case, guest, lengthy, perf, run
from timeline_output import iso, lines, wall_ns

LOGS = FIXTURES / "readers/logs"
TABLES = FIXTURES / "readers/tables"
INPUTS = SHARED / "inputs"
MISREAD = SHARED / "misread"
SECOND = 10**9
START_NS = wall_ns("2026-03-14 09:26:53.000000000")
LINE_MAX = 4 << 20


def timeline(*argv, **options):
    """Each entry's time as printed and its text, and the account."""
    result = perf("timeline", *argv, **options)
    entries = re.findall(r"^((?:\S+ [\d:]+|-?\d+)\.\d{9}) \S+ +(.*)", result.stdout, re.MULTILINE)
    return entries, result.stderr


def short(stamp):
    return stamp.rstrip("0").rstrip(".").removeprefix("2026-03-14 ")


class Readers(Case):
    def write(self, name, data, mtime=START_NS // SECOND + 3600):
        path = self.dir / name
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        os.utime(path, (mtime, mtime))
        return path

    def refusal(self, *argv, **options):
        result = perf("timeline", *argv, status=None, **options)
        self.assertGreater(result.returncode, 0)
        self.assertEqual(result.stdout, "")
        return result.stderr


@lengthy
class Logic(Readers):
    @unittest.skipUnless(shutil.which("clang"), "fuzzing needs clang")
    def test_a_short_fuzzing_run_finds_nothing(self):
        output = run(TOP / "tests/fuzz/run", "--runs", 5000).stdout
        self.assertEqual(output.count("Done 5000 runs"), 4, output)


class WithoutPcre2(Case):
    def test_the_stand_in_defines_every_function(self):
        """No ordinary build links it, so nothing else shows that it has fallen behind."""
        def functions(name):
            text = (TOP / "tools/perf/util/span" / name).read_text()
            return set(re.findall(r"^(?!static)\w.*\b(log_match\w*__\w+)\(", text, re.MULTILINE))

        self.assertIn("log_match__new", functions("log-match.h"))
        self.assertEqual(functions("log-match-none.c"), functions("log-match.h"))


class Kinds(Readers):
    @unittest.skipUnless(INPUTS.exists(), "there are no sample inputs beside the repository")
    def test_sample_inputs(self):
        with open(INPUTS / "expected.tsv") as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
        self.assertGreater(len(rows), 25)
        for row in rows:
            with self.subTest(row["file"]):
                # Stamps with no year or date take those of the file.
                path = self.write(row["file"], (INPUTS / row["file"]).read_bytes(),
                                  wall_ns("2026-12-25 12:00:00.000000000") // SECOND)
                entries, account = timeline(f"--{row['kind']}", path, env={"TZ": row["tz"]})
                first, last = row["first"], row["last"]
                if "wall anchor" in row["notes"]:
                    first, last = (f"2026-12-25 11:19:4{4 + int(t[0])}{t[1:]}"
                                   for t in (first, last))
                self.assertEqual((len(entries), entries[0][0], entries[-1][0]),
                                 (int(row["entries"]), first, last))
                self.assertRegex(account, r"format .*resolution ")
                if row["clock"] != "realtime":
                    self.assertRegex(account, f"clock: (its )?{row['clock']}")

    @unittest.skipUnless(MISREAD.exists(), "there are no sample inputs beside the repository")
    def test_files_that_were_once_misread(self):
        settings = {"mpstat-banner-date.txt": ["order=mdy"],
                    "samply-marker-file.txt": ["column=1", "unit=ns", "clock=monotonic"]}
        with open(MISREAD / "expected.tsv") as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
        self.assertGreater(len(rows), 20)
        for row in rows:
            with self.subTest(row["file"]):
                path = self.write(row["file"], (MISREAD / row["file"]).read_bytes(),
                                  wall_ns("2026-12-25 12:00:00.000000000") // SECOND)
                option, needed = f"--{row['kind']}", settings.get(row["file"], [])
                for setting in needed:
                    self.assertIn(setting, self.refusal(option, path))
                entries, _ = timeline(option, ",".join([str(path), *needed]))
                self.assertEqual((len(entries), entries[0][0], entries[-1][0]),
                                 (int(row["entries"]), row["first"], row["last"]))

    def test_logs(self):
        expected = {
            "access.log": ["09:26:53", "09:26:54", "09:26:55", "09:26:56"],
            "apache-error.log": ["09:26:53.589793", "09:26:55.000238"],
            "day-first.log": ["2026-03-12 21:26:53", "00:00:01"],
            "dmesg-human.log": ["09:26:00", "09:26:00.5", "09:28:00"],
            "dmesg.log": ["2.718281", "12345.000001"],
            "events.jsonl": ["09:26:53.589793238", "09:26:55"],
            "gc.log": ["0.012", "1.618"],
            "glog.log": ["09:26:53.589793", "09:26:55.000238"],
            "journal-pretty.json": ["09:26:53.589793", "09:26:55.000238"],
            "logfmt.log": ["09:26:53.589", "09:26:55"],
            "new-year.log": ["2025-12-31 23:59:58", "2025-12-31 23:59:59", "2026-01-01 00:00:02"],
            "redis.log": ["09:26:53.589", "09:26:55"],
            "strace-r.log": ["0", "0.25", "0.75"],
            "strace.log": ["2026-03-13 23:59:59.9", "00:00:00.1", "00:00:00.2"],
            "summer-time.log": ["2026-10-25 00:59:59.5", "2026-10-25 01:00:00.5"],
            "traceback.log": ["09:26:53.589", "09:26:55"],
        }
        for path in sorted(LOGS.iterdir()):
            with self.subTest(path.name):
                entries, _ = timeline("--log", self.write(path.name, path.read_bytes()))
                self.assertEqual([short(stamp) for stamp, _ in entries], expected[path.name])

    def test_tables(self):
        """The number of rows, and the last of them."""
        expected = {
            "gpu.csv": (4, "09:26:54.591", r"index=1.*power.draw=9 W$"),
            "iostat.txt": (4, "09:26:55", r"Device=sda.*tps=300 .* 2\.000 s"),
            "logger.dat": (2, "09:26:54", r"Panel=6.5 W, Wind gusts/h=4$"),
            "long.tsv": (3, "09:26:54", r"sensor=psu.*value=99 W$"),
            "meter.csv": (3, "1", r"^Current=-50 uA$"),
            "mpstat.txt": (2, "2026-03-15 00:00:00", r"CPU=all.*%usr=6.25 %.* 1\.000 s"),
            "sadf.csv": (3, "09:27:00", r"IFACE=eth0.*rxkB/s=8.5 .* 5\.000 s"),
            "sheet.csv": (3, "09:26:55.5", r"^Leistung=n/a$"),
            "stat.csv": (3, "09:26:54", r"S0.*power/energy-pkg/=n/a .* 500\.000 ms"),
            "vmstat.txt": (2, "09:26:55", r"^r=2, swpd=0, free=80500, us=60, id=40 .* 2\.000 s"),
        }
        for path in sorted(TABLES.iterdir()):
            with self.subTest(path.name):
                entries, _ = timeline("--csv", path)
                count, stamp, text = expected[path.name]
                self.assertEqual((len(entries), short(entries[-1][0])), (count, stamp))
                self.assertRegex(entries[-1][1], text)

    def test_a_first_line_can_be_both_the_date_and_an_entry(self):
        log = self.write("dated.log", "2001-02-03 04:05:06 starting\n"
                         "04:05:07 one\n04:05:08 two\n04:05:09 three\n")
        entries, account = timeline("--log", log)
        self.assertEqual([short(stamp) for stamp, _ in entries],
                         [f"2001-02-03 04:05:0{second}" for second in "6789"])
        self.assertIn(": 4 entries;", account)

    def test_a_zone_is_the_readers_unless_given(self):
        log = self.write("zone.log", "2026-07-01 12:00:00 a\n")
        entries, account = timeline("--log", log, "--log", f"{log},zone=Asia/Tokyo",
                                    env={"TZ": "Europe/Berlin"})
        self.assertEqual([short(stamp) for stamp, _ in entries],
                         ["2026-07-01 05:00:00", "2026-07-01 12:00:00"])
        self.assertIn("Europe/Berlin (+02:00), assumed from TZ", account)

    def test_a_name_that_looks_like_settings(self):
        log = self.write("a,zone=b.log", "1773480413 a\n")
        self.assertEqual(lines("--log", log)[0].ns, START_NS)
        self.assertEqual(lines("--log", f"{log},offset=2s")[0].ns, START_NS + 2 * SECOND)


class Input(Readers):
    """Files that are far larger than any buffer of the readers'."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        rng = random.Random(1)
        cls.entries = []
        for n in range(40000):
            ns = START_NS + n * 10**7 - (rng.randrange(50) * 10**7 if n % 9 == 0 else 0)
            more = "\ncause" * rng.randrange(3) if n % 50 == 0 else ""
            cls.entries.append((ns, f"{iso(ns)} é{n} {'x' * rng.randrange(30)}.{more}"))
        cls.text = "".join(text + "\n" for _, text in cls.entries)
        cls.entries.sort(key=lambda entry: entry[0])

    def check(self, *argv, **options):
        found = [(line.ns, line.text) for line in lines("--log", *argv, **options)]
        self.assertEqual(len(found), len(self.entries))
        self.assertIsNone(next((pair for pair in zip(found, self.entries) if pair[0] != pair[1]),
                               None))

    def test_encodings_and_line_ends(self):
        data = self.text.encode()
        for name, variant in {
            "plain": data,
            "crlf": data.replace(b"\n", b"\r\n"),
            "cr": data.replace(b"\n", b"\r"),
            "utf-16": self.text.replace("\n", "\r\n").encode("utf-16"),
            "gzip": gzip.compress(data[:99999], 1) + gzip.compress(data[99999:], 1),
        }.items():
            with self.subTest(name):
                self.check(self.write(name, variant))

    def test_standard_input(self):
        self.check("-", input=self.text.encode())
        self.check("-", input=gzip.compress(self.text.encode(), 1))

    def test_a_file_needs_no_scratch_space_and_a_pipe_says_that_it_does(self):
        env = {"TMPDIR": str(self.dir / "missing")}
        self.check(self.write("plain", self.text), env=env)
        self.assertIn("TMPDIR", self.refusal("--log", "-", input=self.text, env=env))

    def test_gzip_that_is_cut_short_gives_what_there_is(self):
        data = gzip.compress(self.text.encode(), 1)
        entries, account = timeline("--log", self.write("cut.gz", data[:len(data) // 2]))
        self.assertGreater(len(entries), 15000)
        self.assertIn("cut short", account)

    def peak_kb(self, log):
        """GNU time is not everywhere, and a child of this process starts out as large as it."""
        script = ("import resource, subprocess, sys;"
                  "subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], 'w'), check=True);"
                  "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
        return int(run("/usr/bin/python3", "-c", script, self.dir / "out", PERF, "timeline",
                       "--log", log).stdout)

    def test_memory_is_bounded_in_any_order(self):
        count, filler = 400000, "x" * 240
        for name, order in ("forwards", range(count)), ("backwards", reversed(range(count))):
            with self.subTest(name):
                with open(self.dir / "big", "w") as log:
                    log.writelines(f"{START_NS + n} {filler}\n" for n in order)
                self.assertLess(self.peak_kb(self.dir / "big"), 64 << 10)
                with open(self.dir / "out") as out:
                    self.assertEqual([int(line[20:29]) for line in out], list(range(count)))

    def test_the_longest_line_is_read_and_a_longer_refused(self):
        line = "1773480413 ".ljust(LINE_MAX, "x")
        self.assertEqual(lines("--log", self.write("long", line + "\n"))[0].text, line)
        longer = self.write("longer", f"1773480413 a\n{line}x\n")
        for option in "--log", "--csv":
            self.assertIn("line 2 is longer than the limit of 4 MiB", self.refusal(option, longer))

    def test_endless_and_binary_input_is_refused(self):
        noise = self.write("noise", random.Random(1).randbytes(1 << 20))
        for option in "--log", "--csv":
            for path in "/dev/zero", PERF, noise:
                self.assertIn("a binary file", self.refusal(option, path, timeout=60))
        self.assertIn("xzcat", self.refusal("--log", self.write("a.xz", b"\xfd7zXZ\0\0")))

    def test_a_hole_left_by_a_crash_is_not_binary(self):
        log = self.write("hole", b"1773480413 a\n" + bytes(5000) + b"1773480414 b\n")
        self.assertEqual([line.ns for line in lines("--log", log)], [START_NS, START_NS + SECOND])

    def test_an_endless_entry_is_split_and_loses_nothing(self):
        log = self.write("endless", "1773480413 a\n" + ("y" * 999 + "\n") * 9000)
        result = perf("timeline", "--log", log)
        self.assertEqual(result.stdout.count("y" * 999), 9000)
        self.assertIn("2 entries made by splitting", result.stderr)


class OtherBoot(Readers):
    def test_a_kernel_log_of_another_kernel_is_refused(self):
        data = self.dir / "perf.data"
        perf("record", "-o", data, "--tod", "-e", "cpu-clock", "true")
        banner = "[    0.000000] Linux version {} (build@host) #1 SMP\n"
        own = self.write("own.log", banner.format(os.uname().release))
        self.assertIn("translated by the recording", timeline("-i", data, "--log", own)[1])
        other = self.write("other.log", banner.format("4.19.0-other"))
        self.assertIn(f"kernel 4.19.0-other, and the recording was made on {os.uname().release}",
                      self.refusal("-i", data, "--log", other))


class WithRecording(Readers):
    """The machine's date is set far from that of any file, and its clock steps between markers."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        guest("""
            date -us '2020-05-05 10:00:00' >/dev/null
            perf record -q -o perf.data --clock-correlate --markers -e cpu-clock -F 20 -- sh -c '
                perf mark on; echo between >/dev/kmsg; perf mark middle; sleep 0.3; perf mark off
                date -us "2020-05-05 10:30:00" >/dev/null; perf mark stepped'
            dmesg | grep between >dmesg.log
        """, cwd=cls.dir)
        cls.data = cls.dir / "perf.data"
        cls.markers = {line.text.split()[-1]: line.ns for line in lines("-i", cls.data)
                       if line.text.split()[-1] in ("on", "middle", "off", "stepped")}

    def times(self, option, path, settings=""):
        return [line.ns for line in lines("-i", self.data, option, f"{path}{settings}")
                if line.source == path.name]

    def test_system_clocks_follow_the_step(self):
        for clock in "monotonic", "boottime":
            with self.subTest(clock):
                script = perf("script", "-i", self.data, f"--clock={clock}", "--ns",
                              "-F", "time,marker").stdout
                stamps = re.findall(r"(\d+\.\d{9}): +(?:on|stepped) *$", script, re.MULTILINE)
                log = self.write("uptime.log", "".join(f"[ {stamp}] a\n" for stamp in stamps))
                self.assertEqual(self.times("--log", log, f",clock={clock}"),
                                 [self.markers["on"], self.markers["stepped"]])

    def test_dmesg_is_on_perfs_clock(self):
        ns, = self.times("--log", self.dir / "dmesg.log", ",clock=perf")
        self.assertTrue(self.markers["on"] < ns < self.markers["middle"])

    def test_process_relative_stamps_count_from_the_exec(self):
        script = perf("script", "-i", self.data, "--show-task-events", "--ns", "-F", "tod").stdout
        execs = {comm: (wall_ns(stamp), pid) for stamp, comm, pid in re.findall(
            r"(\S+ \S+\.\d{9}).*COMM exec: (\w+):(\d+)", script)}
        log = self.write("gc.log", "[0.250s][info][gc] a\n")
        self.assertEqual(self.times("--log", log), [execs["sh"][0] + SECOND // 4])
        self.assertEqual(self.times("--log", log, f",pid={execs['sleep'][1]}"),
                         [execs["sleep"][0] + SECOND // 4])

    def test_year_and_date_are_the_recordings(self):
        for stamp in "May  5 10:00:07", "10:00:07":
            self.assertEqual(self.times("--log", self.write("a.log", f"{stamp} a\n")),
                             [wall_ns("2020-05-05 10:00:07.000000000")])

    def test_a_miss_by_hours_gets_a_hint_that_works(self):
        stamp = time.strftime("%F %T", time.gmtime(self.markers["off"] // SECOND + 1 + 9 * 3600))
        log = self.write("tokyo.log", f"{stamp} a\n")
        hint = re.search(r"hint: .*--log (\S+,zone=\+09:00)", timeline("-i", self.data,
                                                                       "--log", log)[1])
        self.assertNotIn("hint", timeline("-i", self.data, "--log", hint[1])[1])

    def test_one_marker_gives_the_offset_and_two_the_drift(self):
        on, off = self.markers["on"], self.markers["off"]
        length = (off - on) // 200 * 202
        meter = self.write("meter.csv", "time (ns),power (W)\n" + "".join(
            f"{7 * SECOND + ns},1\n" for ns in (0, length // 2, length)))
        self.assertEqual(self.times("--csv", meter, ",align=on@7s"),
                         [on, on + length // 2, on + length])
        for found, wanted in zip(self.times("--csv", meter, ",align=on,align=off"),
                                 (on, (on + off) // 2, off), strict=True):
            self.assertAlmostEqual(found, wanted, delta=1)
        self.assertIn("no marker named 'of'",
                      self.refusal("-i", self.data, "--csv", f"{meter},align=of"))

# SPDX-License-Identifier: GPL-2.0
"""Spans of real programs, recorded on the booted kernel."""
import csv
import os
import random
import re
import shutil
import unittest

import harness
from test_spans import histogram, rows
from test_spans_sources import TOOK

MS = 10**6


class GuestCase(harness.Case):
    def report(self, data, *argv):
        return harness.perf("report", "-f", "--stdio", "-i", data, *argv, cwd=self.dir)

    def table(self, data, *argv):
        return {name: {key: int(value) for key, value in row.items() if key != "span"}
                for name, row in rows(self.report(data, "--spans", "-t,", *argv).stdout).items()}

    def samples(self, data, key, *argv):
        return histogram(self.report(data, "-n", "-t|", "--sort", key, *argv).stdout)


class Demo(GuestCase):
    def test_slowest_names_the_request_its_time_and_the_function(self):
        harness.compile_c("demo-server", self.dir)
        out = harness.guest("""
            perf record --markers --switch-events -g -m 4M -o perf.data ./demo-server
            perf report --slowest 1
            """, "--parallel", cwd=self.dir).stdout

        request, own_ms = re.search(r"slowest was (request \d*711), at ([\d.]+) ms", out).groups()
        time, unit = re.search(rf"\n1\. {request}\n +Wall time: +([\d.]+) (m?s)", out).groups()
        self.assertAlmostEqual(float(time) * (1 if unit == "ms" else 1000) / float(own_ms), 1,
                               delta=0.1)
        self.assertRegex(out, r"(To blame|And): +rebuild_index \(demo-server\)")
        self.assertRegex(out, r"of the 3000 spans named 'request \*'")


class Markers(GuestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.compile_c("span-work", cls.dir)
        harness.guest("""
            record() { perf record --markers -e cpu-clock "$@"; }
            record --switch-events -o waits.data taskset 1 ./span-work waits
            record --switch-events -a -o waits-all.data taskset 1 ./span-work waits
            record -c 2000000 -m 4M -o short.data ./span-work short
            perf record -e marker -m 2 -o flood.data ./span-work flood >flood.out
            record -o child.data sh -c './span-work waits &
                perf mark --span build -- sh -c "./span-work child; true"; wait'
            record -A --tod -o runs.data ./span-work waits
            record -A --tod -o runs.data ./span-work waits
            mkdir hwmon
            echo 7500000 >hwmon/power1_input
            record --sensor hwmon/power1_input -o sensor.data ./span-work waits
            record -z -o - ./span-work waits | perf report -i - --spans -t, >piped.csv
            """, "--parallel", cwd=cls.dir)

    def test_waiting_is_accounted_for(self):
        for data in "waits.data", "waits-all.data":
            table = self.table(data)
            for row in table.values():
                self.assertEqual(row["running_ns"] + row["preempted_ns"] + row["blocked_ns"],
                                 row["total_ns"])
            # A busy host can stall the guest between setting its timer and going to sleep.
            self.assertGreater(table["sleepy"]["blocked_ns"], 150 * MS)
            self.assertGreater(table["sleepy"]["running_ns"], 10 * MS)
            self.assertGreater(table["crowded"]["preempted_ns"], table["crowded"]["total_ns"] / 5)
            self.assertLess(table["crowded"]["blocked_ns"], table["crowded"]["total_ns"] / 5)

    def test_a_span_covers_only_its_own_thread(self):
        found = self.samples("waits-all.data", "sym", "--span", "crowded")
        self.assertEqual(max(found, key=found.get), "three_parts")
        self.assertNotIn("outside", found)

    def test_ten_thousand_spans_shorter_than_the_period(self):
        row = self.table("short.data")["short"]
        self.assertEqual(row["count"], 10000)
        self.assertLess(row["p50_ns"], 2 * MS)
        found = self.samples("short.data", "sym", "--span", "short")
        self.assertNotIn("outside", found)
        nr = found["three_parts"] + found["one_part"]
        self.assertGreater(nr, 200)
        self.assertAlmostEqual(found["three_parts"] / nr, 0.75, delta=5 * (0.75 * 0.25 / nr)**0.5)

    def test_losses_never_shift_other_spans(self):
        self.assertRegex(self.report("flood.data", "--spans", "-t,").stderr,
                         r"Lost (records|markers): \d+")
        longest = dict(line.split() for line in (self.dir / "flood.out").read_text().splitlines())
        table = self.table("flood.data", "--span", "?-*")
        self.assertGreater(len(table), 10)
        for name, row in table.items():
            # The program's clock and perf's may differ a little in rate.
            self.assertLess(row["total_ns"], int(longest[name]) * 1.01 + 1000, name)

    def test_perf_mark_covers_the_children_of_its_command(self):
        found = self.samples("child.data", "sym", "--span", "build")
        self.assertIn("three_parts", found)
        self.assertFalse({"one_part", "outside"} & set(found))

    def test_appended_runs_are_taken_together(self):
        both = self.table("runs.data")["sleepy"]
        each = [self.table(f"runs.data@{run}")["sleepy"]["total_ns"] for run in (1, 2)]
        self.assertEqual((both["count"], both["total_ns"]), (2, sum(each)))

        each = [self.samples(f"runs.data@{run}", "span")["crowded"] for run in (1, 2)]
        self.assertEqual(self.samples("runs.data", "span")["crowded"], sum(each))
        script = harness.perf("script", "-f", "-i", "runs.data", "--span", "crowded", "-F", "tid",
                              cwd=self.dir)
        self.assertEqual(len(script.stdout.splitlines()), sum(each))

    def test_joules_from_a_sensor(self):
        row = rows(self.report("sensor.data", "--spans", "-t,").stdout)["sleepy"]
        self.assertAlmostEqual(float(row["joules"]), 7.5 * int(row["total_ns"]) / 1e9, places=5)

    def test_compressed_pipe(self):
        self.assertEqual(set(rows((self.dir / "piped.csv").read_text())), {"sleepy", "crowded"})


class TwoThreads(GuestCase):
    """The slow request does its damage first and then waits; the other thread is always busy."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.compile_c("log-server", cls.dir)
        harness.guest("""
            perf record --tod -e cpu-clock -o perf.data ./log-server >app.log
            perf record -A --tod -e cpu-clock -o runs.data ./log-server >runs.log
            date -s @$(($(date +%s) + 1000)) >/dev/null
            perf record -A --tod -e cpu-clock -o runs.data ./log-server >>runs.log
            perf record --tod -e cpu-clock -o step.data sh -c '
                ./log-server >step.log & sleep 0.6; date -s @$(($(date +%s) + 1000)); wait'
            perf record --tod -e cpu-clock -o - sh -c './log-server >pipe.log' >pipe.data
            """, "--parallel", cwd=cls.dir)

    def matching(self, regex, *argv):
        return self.samples("perf.data", "sym", "--log", "app.log", "--match", regex, *argv)

    def test_a_window_around_the_line_misses_the_culprit(self):
        found = self.matching("req=mine-30 ", "--around", "50ms")
        self.assertIn("innocent", found)
        self.assertNotIn("guilty", found)

    def test_the_exact_interval_blames_the_other_thread(self):
        found = self.matching(r"req=mine-30 took=(?<took>\S+)")
        self.assertGreater(found["innocent"], found["guilty"])

    def test_took_and_tid_find_it(self):
        found = self.matching(TOOK, "--span", "mine-30")
        self.assertEqual(max(found, key=found.get), "guilty")
        self.assertNotIn("innocent", found)

    def test_slowest_in_a_file_in_appended_runs_in_a_pipe_and_across_a_step(self):
        for data, log, runs in (("perf.data", "app.log", 1), ("runs.data", "runs.log", 2),
                                ("pipe.data", "pipe.log", 1), ("step.data", "step.log", 1)):
            out = self.report(data, "--log", log, "--match", TOOK, "--slowest", runs, "-t,").stdout
            self.assertEqual(sorted((row["span"], row["run"], row["function"])
                                    for row in csv.DictReader(out.splitlines())),
                             [("mine-30", str(run + 1), "guilty") for run in range(runs)])


@unittest.skipUnless(os.path.exists("/usr/sbin/nginx") and shutil.which("curl"),
                     "needs Debian's nginx and curl")
class Nginx(GuestCase):
    """Among many small requests, one is compressed on the fly."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        shutil.copy(harness.FIXTURES / "nginx.conf", cls.dir)
        (cls.dir / "www").mkdir()
        (cls.dir / "www/small").write_text("hello\n")
        (cls.dir / "www/big").write_bytes(bytes(random.Random(1).choices(b"abcdefgh", k=1 << 20)))
        harness.guest("""
            /usr/sbin/nginx -p "$PWD" -c nginx.conf -e error.log
            trap 'kill $(cat nginx.pid)' EXIT
            perf record --tod -a -e cpu-clock -F 1000 -o perf.data -- sh -c '
                get() { curl -sf --noproxy "*" -H "Connection: close" "$@" >/dev/null; }
                get "http://127.0.0.1:8080/small?[1-100]"
                get --rate 50/s "http://127.0.0.1:8080/small?[101-150]" &
                get --compressed http://127.0.0.1:8080/big
                wait
                get "http://127.0.0.1:8080/small?[151-200]"'
            """, "--parallel", cwd=cls.dir)

    @staticmethod
    def in_zlib(found):
        return sum(count for dso, count in found.items() if dso.startswith("libz."))

    def test_profile_of_one_request(self):
        argv = ("--log", "timed.log", "--match",
                r'pid=(?<pid>\d+) "(?<name>GET \S+) .* rt=(?<took_s>\S+)')
        self.assertEqual(len(self.table("perf.data", *argv)), 201)

        big = self.samples("perf.data", "dso", *argv, "--span", "GET /big")
        in_user_space = sum(count for dso, count in big.items() if not dso.startswith("["))
        self.assertGreater(self.in_zlib(big), 0.8 * in_user_space)
        self.assertGreater(self.in_zlib(big), 0.8 * self.in_zlib(
            self.samples("perf.data", "dso", "--comms", "nginx")))
        self.assertEqual(list(self.samples("perf.data", "comm", *argv, "--span", "GET /big")),
                         ["nginx"])

        small = self.samples("perf.data", "dso", *argv, "--span", "GET /small[?]??")
        self.assertTrue(small)
        self.assertEqual(self.in_zlib(small), 0)

        out = self.report("perf.data", *argv, "--slowest", "1").stdout
        self.assertRegex(out, r"(?s)1\. GET /big\n.*s +0 +[\d.]+ m?s +\S+ \(libz\.")

    def test_default_log_has_whole_seconds_and_is_widened(self):
        argv = "--log", "access.log", "--match", "GET /big", "--before", "500ms"
        self.assertRegex(self.report("perf.data", *argv).stderr, "widened.* by 1 s")
        self.assertGreater(self.in_zlib(self.samples("perf.data", "dso", *argv)), 0)

# SPDX-License-Identifier: GPL-2.0
"""perf record --keep-slow, on the host's own kernel."""
import csv
import os
import re
import shutil
import signal
import subprocess
import time
import unittest

import harness

# On a busy machine a quick request can take tens of milliseconds, but not this long.
LIMIT = "400ms"
SLOW = 600


class Case(harness.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.server = harness.compile_c("keep-server", cls.dir)
        if harness.perf("record", "-N", "-o", cls.dir / "try.data", "true", status=None).returncode:
            raise unittest.SkipTest("this user may not record")

    def setUp(self):
        self.data = self.dir / f"{self._testMethodName}.data"

    def command(self, steps, *options, limit=LIMIT):
        return ["record", "-N", "--keep-slow", limit, "-o", self.data, *options, "--", self.server,
                *steps.split()]

    def record(self, steps, *options, limit=LIMIT, **run):
        return harness.perf(*self.command(steps, *options, limit=limit), **run).stderr

    def start(self, *command):
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE,
                                   stderr=subprocess.STDOUT, text=True, start_new_session=True,
                                   env=harness.environment())
        self.addCleanup(process.communicate)
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process):
        try:
            os.killpg(process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass

    def wait_for(self, process, text):
        seen = ""
        for line in process.stdout:
            if text in line:
                return line
            seen += line
        self.fail(f"no '{text}' in {seen}")

    def report(self, *options, **run):
        result = harness.perf("report", "-i", self.data, *options, **run)
        self.assertNotRegex(result.stderr, "damaged|cut off")
        return result.stdout + result.stderr

    def slowest(self, number):
        text = harness.perf("report", "-i", self.data, "--slowest", number, "-t,").stdout
        return list(csv.DictReader(line for line in text.splitlines() if line[:1] != "#"))

    def runs(self):
        return max(1, len(re.findall(r"^# run \d+", self.report("--header-only"), re.M)))


@harness.lengthy
class Catches(Case):
    def test_three_causes_among_200000_requests(self):
        if os.geteuid():
            self.skipTest("needs root, for the scheduler's events and SCHED_FIFO")
        # Most of the requests come far from the slow ones, as they would in a day.
        quiet = "serve=66000 idle=100 pace=700"
        steps = f"{quiet} compute={SLOW} {quiet} lock={SLOW} {quiet} hog={SLOW} pace=100"
        errors = self.record(steps, "-r", "2", "--keep-before", "100ms")
        self.assertRegex(errors, r"Saw 200203 spans, p50 .*, p99 .*, max .*; 3 over 400 ms")
        self.assertIn("Kept 3 slow in 3 catches, passed over 0", errors)
        self.assertEqual(self.runs(), 3)

        verdicts = re.split(r"^\d\. ", self.report("--slowest", 3), flags=re.M)[1:]
        causes = {text.split()[1]: re.search(r"(?s)To blame:.*?Began:", text)[0]
                  for text in verdicts}
        self.assertEqual(set(causes), {"66701", "133402", "200103"})
        self.assertIn("guilty_computation", causes["66701"])
        self.assertRegex(causes["133402"], r"(?s)lock.*holder")
        self.assertRegex(causes["200103"], r"(?s)CPU.*hog")

        full = self.dir / "full.data"
        harness.perf("record", "-N", "--tod", "--markers", "--waits", "-F", 499, "-r", 2,
                     "-o", full, self.server, *steps.split())
        self.assertLess(self.data.stat().st_size, full.stat().st_size / 20)

    def test_reports_say_that_these_are_not_all_spans(self):
        self.record(f"serve=5000 idle=700 serve=20 sleep={SLOW}")
        for report in ("--spans",), ("--slowest", 1):
            self.assertRegex(self.report(*report), r"Not all spans: .*\n.* had seen 5021 spans")

    def test_slow_spans_are_not_each_others_measure(self):
        self.record(f"serve=1 {f'sleep={SLOW} ' * 3}")
        for row in self.slowest(3):
            self.assertLess(int(row["median_ns"]), 4e8)
            self.assertGreater(int(row["cause_ns"]), 0.9e6 * SLOW)

    def test_without_a_catch(self):
        self.assertIn("Kept 0 slow in 0 catches", self.record("serve=1000"))
        text = self.report("--slowest", 1)
        self.assertRegex(text, r"(?s)No slow span has been caught.*1000 spans")
        harness.run(harness.STOCK_PERF, "script", "-i", self.data)

    def test_a_process_from_long_before_that_has_exited(self):
        before = time.time()
        self.record(f"churn=500 idle=1500 child={SLOW}")
        self.assertIn("guilty_computation (keep-server)", self.report("--slowest", 1))
        lines = harness.perf("script", "-i", self.data, "-G", "--tod=%s", "-F",
                             "comm,tod,ip,sym").stdout
        times = [float(at) for at in re.findall(r"old child +([\d.]+) .*guilty_comp", lines)]
        self.assertTrue(times and before + 1.5 < times[0] and times[-1] < time.time())

    def test_attaching(self):
        server = self.start(self.server, "say=up", *["pace=500", f"compute={SLOW}"] * 100)
        self.wait_for(server, "up")
        perf = self.start(harness.PERF, "record", "-N", "--keep-slow", LIMIT, "-o", self.data,
                          "-p", server.pid)
        self.wait_for(perf, "Kept 'request")
        self.assertIn("guilty_computation (keep-server)", self.report("--slowest", 1))

    def test_spans_that_overlap_make_one_catch(self):
        errors = self.record(f"pace=100 overlap={SLOW} pace=100")
        self.assertIn("Kept 2 slow in 1 catch,", errors)
        self.assertEqual([row["at_least"] for row in self.slowest(2)], ["0", "0"])

    def test_no_span_is_in_two_catches(self):
        self.record(f"sleep={SLOW} idle=500 sleep={SLOW}", "--keep-before", "2s")
        self.assertEqual(len(self.slowest(5)), 2)

    def test_only_the_named_spans_count(self):
        errors = self.record(f"sleep={SLOW} serve=10 async={SLOW}", "--keep-span", "j*")
        self.assertRegex(errors, r"(?s)Kept 'job' .*Saw 1 span,.*Kept 1 slow in 1 catch,")

    def test_sigusr2_keeps_the_present(self):
        perf = self.start(harness.PERF, *self.command("serve=7 say=served idle=60000", limit="9s"))
        self.wait_for(perf, "served")
        perf.send_signal(signal.SIGUSR2)
        self.wait_for(perf, "Kept the ")
        self.assertIn("Complete spans: 7,", self.report("--spans"))


@harness.lengthy
class Hangs(Case):
    def test_one_that_never_ends_survives_a_kill(self):
        perf = self.start(harness.PERF, *self.command(f"sleep={SLOW} idle=500 sleep=60000"))
        self.wait_for(perf, "'request 2' (still open after")
        perf.kill()
        hang, first = self.slowest(2)
        self.assertEqual((hang["span"], hang["at_least"]), ("request 2", "1"))
        self.assertEqual((first["span"], first["at_least"]), ("request 1", "0"))
        self.assertEqual(hang["unknown_ns"], "0")
        if not os.geteuid():
            self.assertEqual(hang["other"], "nothing, up to the end of the recording")

    def test_one_that_ends_late_is_one_whole_catch(self):
        errors = self.record("pace=100 sleep=2500 pace=100")
        self.assertRegex(errors, r"(?s)still open.*Updated 'request 101'.*1 slow in 1 catch,")
        self.assertEqual(self.runs(), 1)
        first, second = self.slowest(2)
        self.assertEqual((first["at_least"], first["unknown_ns"]), ("0", "0"))
        self.assertGreater(int(first["wall_ns"]), 2.5e9)
        self.assertNotEqual(second["span"], first["span"])
        harness.run(harness.STOCK_PERF, "script", "-i", self.data)

    def test_one_that_outgrows_the_memory_keeps_its_length(self):
        self.record("busy=2000", "--keep-span", "batch", "--keep-memory", "256K")
        batch = self.slowest(1)[0]
        self.assertEqual((batch["span"], batch["at_least"]), ("batch", "0"))
        self.assertGreater(int(batch["wall_ns"]), 2e9)
        self.assertGreater(int(batch["unknown_ns"]), 0.5e9)
        self.assertLess(int(batch["unknown_ns"]), int(batch["wall_ns"]))


@harness.lengthy
class Limits(Case):
    def test_a_storm_leaves_room_for_a_slower_span(self):
        errors = self.record("sleep=30 idle=30 " * 40 + "sleep=1000", "--keep-before", "1ms",
                             limit="20ms")
        kept, passed = map(int, re.search(r"Kept (\d+) slow.*passed over (\d+)", errors).groups())
        self.assertEqual(kept + passed, 41)
        self.assertGreater(passed, 0)
        self.assertEqual(self.slowest(1)[0]["span"], "request 41")

    def test_the_output_stays_within_keep_max(self):
        errors = self.record("pace=500 sleep=150 " * 12 + "pace=500 sleep=1000", "--keep-max", "1M",
                             limit="100ms")
        self.assertNotIn("passed over 0", errors)
        self.assertLessEqual(self.data.stat().st_size, 1 << 20)
        self.assertGreater(int(self.slowest(1)[0]["wall_ns"]), 1e9)

    def test_a_full_disk_loses_no_earlier_catch(self):
        if os.geteuid():
            self.skipTest("needs root, to mount a small file system")
        disk = self.dir / "disk"
        disk.mkdir()
        kept, self.data = self.data, disk / "perf.data"
        steps = f"sleep={SLOW} idle=500 serve=9000 sleep={SLOW}"
        result = harness.run("unshare", "-m", "sh", "-c",
                             f'mount -t tmpfs -o size=300k none {disk}; "$@"; s=$?; '
                             f"cp {self.data} {kept}; exit $s", "sh", harness.PERF,
                             *self.command(steps, "--keep-before", "5s"), status=251)
        self.assertRegex(result.stderr, "Cannot write 'request 9002' .*No space left")
        self.data = kept
        self.assertEqual([row["span"] for row in self.slowest(5)], ["request 1"])

    def test_a_restart_appends_after_a_kill_at_the_first_write(self):
        if not shutil.which("strace"):
            self.skipTest("strace is not installed")
        harness.run("strace", "-f", "-b", "execve", "-e", "trace=fdatasync", "-e",
                    "inject=fdatasync:signal=KILL", harness.PERF, *self.command("serve=1"),
                    status=-signal.SIGKILL)
        self.record(f"sleep={SLOW}", "-A")
        self.assertEqual([row["span"] for row in self.slowest(1)], ["request 1"])

    def test_a_restart_appends(self):
        for steps in "serve=1", f"sleep={SLOW}", "serve=1", f"serve=1 sleep={SLOW + 300}":
            self.record(steps, "-A")
        self.assertEqual({row["span"] for row in self.slowest(2)}, {"request 1", "request 2"})

    def test_refusals(self):
        for options, status, message in (
                (("--keep-slow", "200"), 129, "unit"),
                (("--keep-span", "x"), 234, "need --keep-slow"),
                (("--keep-slow", "1s", "--keep-max", "12"), 129, "whole number of K, M or G"),
                (("--keep-slow", "1s", "-z"), 234, "does not work with -z"),
                (("--keep-slow", "1s", "-o", "-"), 234, "does not work with a pipe"),
                (("--keep-slow", "1s", "-o", self.dir / "no/where"), 251, "No such file")):
            result = harness.perf("record", "-o", self.data, *options, "touch", self.dir / "ran",
                                  status=status)
            self.assertIn(message, result.stderr)
            self.assertFalse(self.data.exists() or (self.dir / "ran").exists())


class Guest(Case):
    def test_whole_cpus_the_kernels_markers_and_clock_steps(self):
        harness.guest("""
            slow() {
                date +%s >$1.began
                echo "B|$$|$1" >/dev/perf-marker; sleep 1; echo "E|$$" >/dev/perf-marker
            }
            (until [ -s /tmp/k.data ]; do sleep 0.2; done; sleep 1
             slow before; sleep 0.5
             for i in $(seq 20); do date -s '+1 hour' >/dev/null; done; sleep 2
             slow after; touch /tmp/done) &
            perf record -N -B --keep-slow 700ms -a -o /tmp/k.data \\
                sh -c 'until [ -e /tmp/done ]; do sleep 0.5; done'
            perf script -i /tmp/k.data -G --tod=%s%0N -F comm,tod,event,marker |
                grep 'B|' >begins
        """, cwd=self.dir)
        found = re.findall(r"sh +(\d+) .*B\|\d+\|(\w+)", (self.dir / "begins").read_text())
        self.assertEqual([name for _, name in found], ["before", "after"])
        for seconds, name in found:
            began = int((self.dir / f"{name}.began").read_text())
            self.assertIn(int(seconds) - began, range(10))

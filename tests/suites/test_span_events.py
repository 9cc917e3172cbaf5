# SPDX-License-Identifier: GPL-2.0
"""--span-events on the host: spans from probes and tracepoints."""
import csv
import os
import re
import subprocess
import time
import unittest
from pathlib import Path

import harness
from harness import perf

UPROBES = Path("/sys/kernel/tracing/uprobe_events")
ORDER = "shop:order__start,shop:order__done"
REFUSED = 234
FAILED = "order__start,order__failed"


def needs_uprobes():
    perf("probe", "--list", status=None)  # which mounts tracefs
    if not os.access(UPROBES, os.W_OK):
        raise unittest.SkipTest("needs root, and tracefs with uprobes")


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)


class Probes(harness.Case):
    @classmethod
    def setUpClass(cls):
        needs_uprobes()
        super().setUpClass()
        (cls.dir / "a b").mkdir()
        cls.program = harness.compile_c("probed", cls.dir / "a b")
        cls.data = cls.dir / "perf.data"

    def record(self, *pairs, options=(), status=0):
        """The probes that it made must be gone afterwards."""
        result = perf("record", "-v", "-e", "cpu-clock", "-g", "--tod", "-N", "-o", self.data,
                      *options, *(f"--span-events={pair}" for pair in pairs), self.program,
                      status=status)
        for group in re.findall(r"perf_span_[0-9a-f]{8}", result.stderr):
            self.assertNotIn(group, UPROBES.read_text())
        return result

    def report(self, *argv, **options):
        return perf("report", "-i", self.data, "--stdio", *argv, **options)

    def table(self, *argv):
        lines = self.report("--spans", "--no-span-fold", "-t,", *argv).stdout.splitlines()
        return {row[0]: (int(row[1]), int(row[6])) for row in csv.reader(lines[1:])}

    def counts(self, *argv):
        return {name: count for name, (count, _) in self.table(*argv).items()}

    def test_usdt_named_by_text_with_two_ends(self):
        result = self.record(ORDER + ",name=arg1", FAILED)
        self.assertRegex(result.stderr, "perf_span_")
        table = self.table()
        self.assertEqual({name: row[0] for name, row in table.items()}, {"a pen": 9, "a piano": 1})
        self.assertLessEqual(table["a piano"][1], int(result.stdout) * 1000 + 1000)

        out = self.report("--slowest", "1", "--span", "a piano").stdout
        self.assertRegex(out, r"guilty \(probed\)")
        self.assertNotIn("innocent", out)
        script = perf("script", "-i", self.data, "--span", "a piano").stdout
        self.assertIn("guilty", script)
        self.assertNotRegex(script, "innocent|order__")
        self.assertIn("a piano", perf("timeline", "-i", self.data).stdout)
        self.assertEqual(self.report().stdout.count("# Samples:"), 1)

    def test_a_begin_with_no_end_lengthens_nothing(self):
        self.record(ORDER + ",name=arg2", options=("-c", "250000"))
        self.assertEqual(self.counts(),
                         {f"shop.order__start {i}": 1 for i in range(10) if i != 3})
        self.assertRegex(self.report("--spans").stdout, r"never ended: 1 .*order__start 3")

    def test_function_overlaps_another_pair(self):
        self.record(f"handle@{self.program},name=arg1", "usual%return,syscalls:sys_exit_getppid")
        self.assertEqual(self.counts(), {"a pen": 9, "a piano": 1, "usual%return": 10})

    def test_recursion_past_the_kernels_limit_and_longjmp(self):
        self.record("descend,name=arg1")
        self.assertEqual(self.counts(), {f"descend {depth}": 1 for depth in (5, *range(37, 101))})
        for name in "descend 100", "descend 5":
            self.assertIn("guilty", perf("script", "-i", self.data, "--span", name).stdout)
        self.assertNotIn("guilty", perf("script", "-i", self.data, "--span", "descend 99").stdout)

    def test_one_event_as_both_ends(self):
        self.record("usual,usual")
        self.assertEqual(self.counts(), {"usual": 9})

    def test_readers_pair_what_was_recorded_without_the_option(self):
        pair = "syscalls:sys_enter_getppid,syscalls:sys_exit_getppid"
        self.record(options=("-e", pair))
        self.assertEqual(self.counts("--span-events", pair + ",name=__syscall_nr").popitem()[1], 10)
        self.assertRegex(perf("timeline", "-i", self.data, "--span-events", pair, "--span",
                              "syscalls:*").stdout, "sys_enter_getppid")
        self.assertIn("has no field 'nr'. It has: __syscall_nr",
                      self.report("--spans", "--span-events", pair + ",name=nr",
                                  status=REFUSED).stderr)
        self.assertIn("no probe or tracepoint 'a:b'",
                      self.report("--spans", "--span-events", "a:b,c:d", status=254).stderr)

    def test_pipe(self):
        data = perf("record", "-e", "cpu-clock", "-o", "-", "--span-events", "handle,name=arg1",
                    "sh", "-c", '"$0" >/dev/null', self.program, text=False).stdout
        out = perf("report", "-i", "-", "--spans", "-t,", input=data, text=False).stdout
        self.assertRegex(out, rb"a pen,9,")

    def test_a_child_that_exits_leaves_its_parents_probes(self):
        if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 12):
            self.skipTest("older kernels cannot keep the events of grandchildren apart")
        perf("record", "-o", self.data, "--span-events", f"usual@{self.program}", "sh", "-c",
             'FORKS=20 "$0"; true', self.program)
        self.assertEqual(self.counts(), {"usual": 20})

    def test_keep_slow_catches_a_call(self):
        self.record("handle,name=arg1", options=("--keep-slow", "10ms", "--keep-span", "*piano"))
        self.assertRegex(self.report("--slowest", "1", "--span", "a piano").stdout,
                         r"guilty \(probed\)")

    def test_refusals_leave_nothing_behind(self):
        for pair, message in (("handle,absent", "'absent' is no tracepoint.*absent@FILE"),
                              ("absent@/bin/sh", "no USDT probe or function 'absent' in /bin/sh"),
                              (ORDER + ",name=arg3", "has no 'arg3'")):
            with self.subTest(pair):
                result = self.record(pair, status=None)
                self.assertNotEqual(result.returncode, 0)
                self.assertRegex(result.stderr, message)
        self.assertIn("takes BEGIN,END", self.record("a,b,c", status=129).stderr)

    def test_a_note_cannot_have_another_file_probed(self):
        name, other = self.dir / "noted", self.dir / "other"
        other.write_bytes(self.program.read_bytes())
        address = re.search(r"(\w+) t handle", harness.run("nm", other).stdout)[1]
        name.with_suffix(".c").write_text(f"""#include <sys/sdt.h>
            int main(void) {{ DTRACE_PROBE({"x" * 40}, begin); }}""")
        harness.run("gcc", "noted.c", "-o", name, cwd=self.dir)
        name.write_bytes(name.read_bytes().replace(
            b"x" * 40, f"a/b ./other:0x{address} #".encode().ljust(40)))
        result = perf("record", "-v", "--span-events", "begin@./noted,begin@./noted", "true",
                      cwd=self.dir, status=None)
        self.assertNotRegex(result.stderr, "perf_span_.*other")
        self.assertIn("found no USDT probe or function 'begin'", result.stderr)
        self.assertNotEqual(result.returncode, 0)

    def test_the_returns_of_a_go_program_are_not_probed(self):
        go = self.dir / "go"
        harness.run("objcopy", "--add-section", f".go.buildinfo={__file__}", self.program, go)
        result = self.record(f"handle@{go}", status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("could crash this Go program", result.stderr)

    def test_attached_and_killed_beside_the_users_own_probe(self):
        def probes():
            return set(UPROBES.read_text().splitlines())

        own = f"test_{os.getpid()}"
        link = self.dir / "link"
        link.symlink_to(self.program)
        address = re.search(r"(\w+) t handle", harness.run("nm", link).stdout)[1]
        with open(os.open(UPROBES, os.O_WRONLY | os.O_APPEND), "wb", buffering=0) as file, \
                subprocess.Popen([self.program, "wait"], stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE) as target:
            file.write(f"p:{own}/handle {link}:0x{address}".encode())
            try:
                target.stdout.readline()
                with subprocess.Popen([harness.PERF, "record", "-v", "-e", "cpu-clock", "-o",
                                       self.data, "--span-events", "handle", "-p", str(target.pid)],
                                      stderr=subprocess.PIPE, text=True,
                                      env=harness.environment()) as recorder:
                    group = next(found[0] for line in recorder.stderr
                                 if (found := re.search(r"perf_span_[0-9a-f]{8}", line)))
                    next(line for line in recorder.stderr if line.startswith("mmap size"))
                    self.assertEqual(sum(group in line for line in probes()), 2)
                    recorder.kill()
                wait_for(lambda: not any(group in line for line in probes()), "the probes to go")
                self.assertTrue(any(own in line for line in probes()))
            finally:
                file.write(f"-:{own}/handle".encode())

# SPDX-License-Identifier: GPL-2.0
"""perf record -A, and reading its runs as one."""
import collections
import json
import re
import shutil
import struct

import harness
from harness import FIXTURES, STOCK_PERF, compile_c, guest
from recordings import TRY, RecordingCase, layouts

FIRST_BOOT = TRY + """
date -s '2030-05-06 07:00:00' >/dev/null
cp work1 work
record -A --tod --markers -g -e sched:sched_process_exec -- \
    perf mark --span job -- ./work 200
grep ' _text$' /proc/kallsyms >text1
"""

SECOND_BOOT = TRY + """
date -s '2030-05-07 09:00:00' >/dev/null
rm work; cp work2 work
record -A --tod --markers -g -e page-faults -e sched:sched_process_exec -- \
    perf mark --span job -- ./work 400
grep ' _text$' /proc/kallsyms >text2

cp perf.data kept.data
record -o plain.data -- true; cp plain.data plain.before
record -o - -- true >pipe.data
echo 'some notes, which are not a recording' >notes.txt
try without-tod record -A -o kept.data -- touch ran
try with-tod record -A --tod -o plain.data -- touch ran
try to-pipe record -A -o - -- touch ran
try threads record -A --tod --threads -o kept.data -- touch ran
try switch record -A --tod --switch-output -o kept.data -- touch ran
try piped-file record -A -o pipe.data -- touch ran
try no-recording record -A -o notes.txt -- touch ran
try no-workload record -A --tod -o kept.data -- ./missing
try no-workload-plain record -A -o plain.data -- ./missing

cp perf.data /tmp/killed.data
perf record -A --tod -e cpu-clock -m 1 -o /tmp/killed.data -- ./work 100000 2>/dev/null &
enough=$(($(stat -c %s perf.data) + 30000))
while [ $(stat -c %s /tmp/killed.data) -lt $enough ]; do sleep 0.1; done
try busy record -A --tod -o /tmp/killed.data -- touch ran
kill -KILL $! $(pidof work); wait
cp /tmp/killed.data killed.data
record -A --tod -z -o /tmp/killed.data -- ./work 100
cp /tmp/killed.data resumed.data

mkdir /tmp/small
mount -t tmpfs -o size=$(($(stat -c %s perf.data) + 32768)) none /tmp/small
cp perf.data /tmp/small/full.data
try full record -A --tod -g -m 1 -o /tmp/small/full.data -- ./work 100000
cp /tmp/small/full.data full.data
cat /dev/zero >/tmp/small/rest 2>/dev/null || true
try still-full record -A --tod -o /tmp/small/full.data -- touch ran
cp /tmp/small/full.data still-full.data

record -A -o plain.data --call-graph dwarf -m 16M -- ./work 100
"""


def totals(rows):
    counts = collections.Counter()
    for key, count in rows:
        counts[key] += count
    return counts


class TwoBoots(RecordingCase):
    FIELDS = "comm,tid,time,tod,event,ip,sym,dso"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        compile_c("run-work", cls.dir, "-DOWN_WORK=old_work").rename(cls.dir / "work1")
        compile_c("run-work", cls.dir, "-DOWN_WORK=new_work", "-DPADDING",
                  "-fno-toplevel-reorder").rename(cls.dir / "work2")
        guest(FIRST_BOOT, cwd=cls.dir)
        shutil.copy(cls.dir / "perf.data", cls.dir / "first.data")
        guest(SECOND_BOOT, cwd=cls.dir)
        cls.runs = [cls.lines(f"perf.data@{n}", cls.FIELDS) for n in (1, 2)]
        cls.both = cls.runs[0] + cls.runs[1]

    def data(self, name):
        return (self.dir / name).read_bytes()

    def test_script_reads_the_runs_as_one(self):
        self.assertEqual(self.runs[0], self.lines("first.data", self.FIELDS))
        self.assertEqual(self.lines("perf.data", self.FIELDS), self.both)
        result = self.tool("script", "-f", "-G", "-F", "tod")
        if harness.kernel == "debug":
            # Its CPUs take turns, and one may rest with records that it has not yet published.
            result.stderr = re.sub(r"Warning:\n\d+ out of order events recorded\.\n", "",
                                   result.stderr)
        self.assertEqual((len(result.stdout.splitlines()), result.stderr), (len(self.both), ""))

    def test_each_run_has_its_own_clock_and_symbols(self):
        for lines, date, own, other in ((self.runs[0], "2030-05-06 07:0", "old_work", "new_work"),
                                        (self.runs[1], "2030-05-07 09:0", "new_work", "old_work")):
            self.assertEqual([line for line in lines if date not in line], [])
            self.assertTrue(any(own in line for line in lines))
            self.assertFalse(any(other in line for line in lines))

    def test_kernel_symbols_follow_kaslr(self):
        if self.data("text1") == self.data("text2"):
            self.skipTest("both boots drew the same kernel address")
        for lines in self.runs:
            kernel = [line for line in lines if "kernel.kallsyms" in line or " ffffffff" in line]
            self.assertGreater(len(kernel), 10)
            self.assertEqual([line for line in kernel if "[unknown]" in line], [])
            self.assertTrue(any("clear_user" in line or "read_zero" in line or "rep_stos" in line
                                for line in kernel))

    def test_report_is_the_sum_of_the_runs(self):
        for sort in ("comm,dso,sym", "sym", "pid", "dso"):
            with self.subTest(sort=sort):
                rows = self.profile("perf.data", sort)
                self.assertEqual(totals(rows), totals(self.profile("perf.data@1", sort) +
                                                      self.profile("perf.data@2", sort)))
                # Two libraries may each have a function of one name.
                if sort != "sym":
                    self.assertEqual(len(rows), len(totals(rows)))

    def test_an_event_of_a_later_run_is_reported(self):
        events = {key[0] for key, _ in self.profile("perf.data", "comm")}
        self.assertLessEqual({"cpu-clock", "page-faults", "sched:sched_process_exec"}, events)
        self.assertIn("page-faults", self.tool("report", "-f", "--stdio", "--hierarchy").stdout)

    def test_call_chains_merge(self):
        out = self.tool("report", "-f", "--stdio", "--no-children", "-S", "common_work",
                        "--sort", "sym", "-g", "folded,0,caller,count").stdout
        chains = [line.split()[1] for line in out.splitlines() if line.endswith(";common_work")]
        self.assertTrue(chains)
        self.assertEqual(len(chains), len(set(chains)))

    def test_runs_with_and_without_call_chains(self):
        out = self.tool("report", "-f", "-i", "plain.data", "--stdio", "--no-children",
                        "-g", "folded,0,caller,count").stdout
        self.assertRegex(out, r"main;.*common_work")

    def test_header_stats_and_tasks_cover_all_runs(self):
        for argv in (["report", "--header-only"], ["script", "--header-only"],
                     ["report", "--tasks"], ["report", "--tod", "--stdio"]):
            with self.subTest(argv=argv):
                self.assertRegex(self.tool(*argv, "-f").stdout, r"(?s)run 1 of 2.*run 2 of 2")
        self.assertRegex(self.tool("report", "-f", "--stats").stdout,
                         rf"SAMPLE events: +{len(self.both)} ")

    def test_time_selects_across_runs(self):
        def select(text):
            return self.lines("perf.data", self.FIELDS, "--time", text)

        self.assertEqual(select("07:00,07:30"), self.runs[0])
        self.assertEqual(select("2030-05-07,"), self.runs[1])
        tods = self.lines("perf.data", "tod")
        first, last = len(self.runs[0]) // 2, len(self.runs[0]) + len(self.runs[1]) // 2
        self.assertEqual(select(f"{tods[first]},{tods[last]}"), self.both[first:last + 1])
        self.assertEqual(select("50%/1") + select("50%/2"), self.both)
        self.assertEqual(totals(self.profile("perf.data", "sym", "--time", "09:00,+30m")),
                         totals(self.profile("perf.data@2", "sym")))
        gap = self.tool("script", "-f", "--time", "2030-05-06 20:00,+1h", status=None)
        self.assertNotEqual(gap.returncode, 0)
        self.assertRegex(gap.stderr, r"(?s)outside.*gap.*2030-05-06 07:0.* to 2030-05-07 09:0")

    def test_markers_and_spans_cover_all_runs(self):
        self.assertEqual([line.split("|")[0] for line in self.lines("perf.data", "marker")],
                         ["B", "E", "B", "E"])
        self.assertRegex(self.tool("report", "-f", "--spans", "-t,").stdout, r"(?m)^job,2,")
        inside = dict(self.profile("perf.data", "sym", "--span", "job"))
        for name in ("old_work", "new_work"):
            self.assertIn(("cpu-clock", f"[.] {name}"), inside)

    def test_json_has_all_runs(self):
        self.tool("data", "convert", "-f", "--to-json", "runs.json")
        result = json.loads(self.data("runs.json"))
        self.assertEqual([run["run"] for run in result["runs"]], [1, 2])
        self.assertEqual([(sample["run"], sample["tod"][:10]) for sample in result["samples"]],
                         [(1, "2030-05-06")] * len(self.runs[0]) +
                         [(2, "2030-05-07")] * len(self.runs[1]))

    def test_no_reader_shows_only_some_runs(self):
        for command in (["annotate", "--stdio"], ["sched", "script"], ["kmem", "stat"]):
            with self.subTest(command=command):
                result = self.tool(*command, "-f", status=None)
                if result.returncode:
                    self.assertIn("perf.data@1 to perf.data@2", result.stderr)
                else:
                    self.assertRegex(result.stdout, r"(?s)old_work.*new_work")
        self.assertRegex(self.tool("evlist", "-f").stdout, r"(?s)run 2 of 2.*page-faults")
        self.assertEqual(len({line.split()[0] for line
                              in self.tool("buildid-list", "-f").stdout.splitlines()
                              if line.endswith("/work")}), 2)
        self.assertNotEqual(self.tool("script", "-f", perf=STOCK_PERF, status=None).returncode, 0)
        self.assertIn("numbered 1 to 2",
                      self.tool("script", "-f", "-i", "perf.data@3", status=None).stderr)

    def test_an_event_that_a_run_lacks_stops_script_before_any_output(self):
        result = self.tool("script", "-f", "-i", "resumed.data", "--switch-on",
                           "sched:sched_process_exec", status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(result.stdout, "")
        self.assertIn("resumed.data@3", result.stderr)

    def test_refusals(self):
        for name, message in (("without-tod", "was recorded with --tod"),
                              ("with-tod", "was recorded without --tod"),
                              ("to-pipe", "a pipe"), ("threads", "--threads"),
                              ("switch", "--switch-output"), ("piped-file", "through a pipe"),
                              ("no-recording", "not a recording"), ("busy", "another perf"),
                              ("no-workload", "is as it was"), ("still-full", "is as it was"),
                              ("no-workload-plain", "is as it was")):
            with self.subTest(name=name):
                status, said = self.outcome(name)
                self.assertNotEqual(status, 0)
                self.assertIn(message, said)
        self.assertFalse((self.dir / "ran").exists())
        self.assertEqual(self.data("kept.data"), self.data("perf.data"))
        self.assertEqual(self.data("still-full.data"), self.data("full.data"))
        self.assertTrue(self.data("notes.txt").startswith(b"some notes"))

    def test_earlier_runs_are_not_rewritten(self):
        for before, after in (("first.data", "perf.data"), ("plain.before", "plain.data")):
            old, new = self.data(before), self.data(after)
            self.assertEqual(old[8:56] + old[72:], new[8:56] + new[72:len(old)])

    def test_earlier_runs_survive_sigkill_and_a_full_disk(self):
        status, said = self.outcome("full")
        self.assertNotEqual(status, 0)
        self.assertIn("earlier runs are intact", said)
        for name in ("killed.data", "full.data"):
            with self.subTest(name=name):
                lines = self.lines(name, self.FIELDS)
                self.assertEqual(lines[:len(self.both)], self.both)
                self.assertTrue(any("new_work" in line for line in lines[len(self.both):]))
                self.assertIn(f"{name}@3 is incomplete",
                              self.tool("report", "-f", "-i", name, "--stdio").stderr)

    def test_appending_goes_on_after_a_killed_run(self):
        killed = self.lines("killed.data", self.FIELDS)
        last = self.lines("resumed.data@4", self.FIELDS)
        self.assertTrue(last)
        self.assertEqual(self.lines("resumed.data", self.FIELDS), killed + last)
        events = [key[0] for key, _ in self.profile("resumed.data", "comm") if key[1] == "work"]
        self.assertEqual(sum(event.startswith("cpu-clock") for event in events), 1)


class Fixture(RecordingCase):
    """Version 1 of the format stays readable."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.original = (FIXTURES / "runs-v1.data").read_bytes()
        cls.expected = (FIXTURES / "runs-v1.txt").read_text().splitlines()

    def read(self, data):
        (self.dir / "copy").write_bytes(data)
        result = self.tool("script", "-i", "copy", "--ns", "-F", "comm,tid,tod,marker", status=None)
        return [" ".join(line.split()) for line in result.stdout.splitlines()], result.stderr

    def test_reads_as_it_did(self):
        self.assertEqual(self.original[:8], b"PERFRUN1")
        self.assertEqual(self.read(self.original), (self.expected, ""))

    def test_a_later_version_is_refused(self):
        lines, said = self.read(b"PERFRUN2" + self.original[8:])
        self.assertEqual(lines, [])
        self.assertIn("newer perf", said)

    def test_a_broken_link_is_bridged(self):
        data = bytearray(self.original)
        struct.pack_into("<Q", data, 56, 0)
        self.assertEqual(self.read(data)[0], self.expected)

    def test_a_lost_run_is_reported_and_the_others_are_read(self):
        for number, run in enumerate(layouts(self.original), 1):
            with self.subTest(run=number):
                data = bytearray(self.original)
                data[run.start:run.start + 104] = bytes(104)
                lines, said = self.read(data)
                self.assertEqual(lines, [line for line in self.expected
                                         if f" 2030-01-0{number} " not in line])
                self.assertRegex(said, "left out|only 2 of its 3 runs")

    def test_a_file_cut_between_runs_is_reported(self):
        lines, said = self.read(self.original[:layouts(self.original)[0].end])
        self.assertEqual(lines, [line for line in self.expected if " 2030-01-01 " in line])
        self.assertIn("only 1 of its 3 runs", said)

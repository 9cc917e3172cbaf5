# SPDX-License-Identifier: GPL-2.0
"""perf timeline on recordings from the guest, held against perf script and the program's log."""
import collections
import json
import re
import shutil

from harness import TOP, Case, compile_c, guest, node_packages, perf, run
from timeline_output import Picture, Trace, iso, lines, wall_ns

BROWSER = TOP / "tests/browser"
HOUR = 3600 * 10**9
TOOK = r"GET (?<name>\S+) tid=(?<tid>\d+) took=(?<took>\S+)"

FIRST_BOOT = r"""
record="perf record -q --tod --markers -e cpu-clock -F 1000"
$record -g -o server.data ./timeline_server
$record -o boots.data perf mark --span boot -- perf mark first
$record -o - perf mark piped >pipe.data
$record -z --call-graph dwarf,2048 -o dwarf.data perf mark --span packed -- sleep 0
perf record -q -e cpu-clock -o plain.data true
$record -o odd.data sh -c '
    printf "<b>\"\\\\ \033[2J\377\nsecond line\n" >/dev/perf-marker
    echo E >/dev/perf-marker
    echo "B|1|<never> ends" >/dev/perf-marker
    echo "B|1|nor this" >/dev/perf-marker
    echo "C|1|power|3.5 W" >/dev/perf-marker'
perf record -q --tod -e marker -m 1 -o lost.data \
    sh -c 'kill -STOP $PPID; ./timeline_server 5000; kill -CONT $PPID'
perf record -q --tod -a -e hwlat:hwlat_gap -e hwlat:hwlat_result -o traced.data \
    perf latency record -o latency.data --duration 300ms --threshold 2us --hardlimit 1000s \
    --json >latency.json
$record -o steps.data sh -c '
    perf mark start
    perf mark --span across -- date -s "+1 hour"
    perf mark later
    date -s "-2 hours"
    perf mark earlier' >/dev/null
"""
SECOND_BOOT = """
perf record -q -A --tod --markers -e cpu-clock -F 1000 -o boots.data \
    perf mark --span boot -- perf mark second
"""


def count_samples(entries):
    """By thread, from lines that sum up and from those that do not."""
    counts = collections.Counter()
    for entry in entries:
        found = re.match(r".* (\d+): (?:(\d+) cpu-clock samples|cpu-clock (?:on|in))", entry.text)
        if found:
            counts[int(found[1])] += int(found[2] or 1)
    return counts


class Recordings(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        compile_c("timeline_server", cls.dir)
        guest(FIRST_BOOT, cwd=cls.dir)
        guest(SECOND_BOOT, cwd=cls.dir)
        cls.server = ["-i", cls.dir / "server.data"]
        cls.all = [*cls.server, "--log", cls.dir / "server.log", "--csv", cls.dir / "memory.csv"]
        cls.slow_tid = int(re.search(r"/report tid=(\d+)", (cls.dir / "server.log").read_text())[1])

    def lines(self, name, *argv):
        return lines("-i", self.dir / name, *argv)

    def one(self, entries, text):
        found = [entry for entry in entries if text in entry.text]
        self.assertEqual(len(found), 1, text)
        return found[0]

    def script_samples(self):
        """(wall time, tid) of each of the server's samples, as perf script has them."""
        output = perf("script", *self.server, "--ns", "-G", "-F", "tid,tod,event").stdout
        return [(wall_ns(re.search(r"\S+ \d\d:\S+", line)[0]),
                 int(re.search(r"(?<!\S)\d+(?!\S)", line)[0]))
                for line in output.splitlines() if "cpu-clock" in line]

    def test_every_sample_is_summed_up_or_shown(self):
        expected = self.script_samples()
        summed, each = lines(*self.all), lines(*self.all, "--samples")
        self.assertEqual(count_samples(summed), collections.Counter(tid for _, tid in expected))
        self.assertEqual([entry.ns for entry in each if "cpu-clock" in entry.text],
                         sorted(ns for ns, _ in expected))
        self.assertLess(len(lines(*self.server)), len(expected))
        self.assertTrue([entry for entry in summed if re.search(r"rebuild_index \d+%", entry.text)])
        self.assertTrue([entry for entry in each if "\nserve (timeline_server)" in entry.text])

    def test_each_log_line_follows_the_end_of_its_span(self):
        entries = lines(*self.all)
        logged = [entry for entry in entries if entry.source == "server.log"]
        self.assertEqual(len(logged), 16)
        for line in logged:
            path, tid = re.search(r"GET (\S+) tid=(\d+)", line.text).groups()
            earlier = [entry.text for entry in entries[:entries.index(line)]
                       if entry.ns <= line.ns and re.match(rf"\S+ {tid}: begin GET", entry.text)]
            self.assertIn(f"begin GET {path} (", earlier[-1])
            self.assertLess(self.one(entries, f"end GET {path} (").ns, line.ns + 1000)

    def test_markers_counters_and_async_spans(self):
        entries = lines(*self.server)
        self.assertEqual(self.one(entries, "is stale").text,
                         f"worker-1 {self.slow_tid}: marker index is stale")
        self.one(entries, "served=16")
        begin, end = self.one(entries, "begin batch (async"), self.one(entries, "end batch (async")
        length, unit = re.search(r"([\d.]+) (m?s)\)", begin.text).groups()
        self.assertAlmostEqual(float(length), (end.ns - begin.ns) / {"s": 1e9, "ms": 1e6}[unit],
                               delta=0.001)

    def test_span_keeps_its_thread_and_what_happened_meanwhile(self):
        entries = lines(*self.all, "--span", "GET /rep*")
        begin, end = self.one(entries, "begin GET"), self.one(entries, "end GET")
        inside = [tid for ns, tid in self.script_samples()
                  if begin.ns < ns < end.ns and tid == self.slow_tid]
        self.assertEqual(count_samples(entries), {self.slow_tid: len(inside)})
        self.one(entries, "begin query")
        self.one(entries, "index is stale")
        self.assertEqual([entry for entry in entries if entry.source == "memory.csv"],
                         [entry for entry in lines(*self.all) if entry.source == "memory.csv"
                          and begin.ns <= entry.ns <= end.ns])

    def test_match_blames_the_thread_of_the_slow_line(self):
        entries = lines(*self.all, "--match", TOOK, "--span", "/report", "--samples")
        self.assertEqual(list(count_samples(entries)), [self.slow_tid])
        self.assertGreater(sum(" in rebuild_index" in entry.text for entry in entries), 10)
        self.one(entries, "WARN GET /report")

    def test_match_tells_of_ids_that_are_not_in_the_recording(self):
        log = self.dir / "container.log"
        log.write_text((self.dir / "server.log").read_text().replace("tid=", "tid=9999"))
        self.assertIn("it must be the kernel's",
                      perf("timeline", *self.server, "--log", log, "--match", TOOK).stderr)
        self.assertNotIn("container", perf("timeline", *self.all, "--match", TOOK).stderr)

    def test_tid_leaves_out_other_threads_only(self):
        entries = lines(*self.all, "--tid", self.slow_tid)
        self.assertEqual(list(count_samples(entries)), [self.slow_tid])
        self.assertEqual(sum("begin GET" in entry.text for entry in entries), 8)
        self.assertEqual(sum(entry.source == "server.log" for entry in entries), 16)
        self.assertFalse(count_samples(lines(*self.server, "--pid", 1)))

    def test_time(self):
        samples = sorted(self.script_samples())
        first = [tid for _, tid in samples].index(self.slow_tid)
        times = [ns for ns, _ in samples[first:first + 40]]
        entries = lines(*self.server, "--samples", "--time", f"{iso(times[0])},{iso(times[-1])}")
        self.assertEqual([entry.ns for entry in entries if "cpu-clock" in entry.text], times)
        self.assertEqual(self.one(entries, "inside batch").ns, times[0])

    def test_odd_markers_are_shown_and_safe(self):
        entries = self.lines("odd.data")
        self.one(entries, r'marker <b>"\ \x1b[2J\xff\nsecond line')
        self.one(entries, "marker E")
        self.one(entries, "begin <never> ends (no end recorded")
        self.one(entries, "power=3.5 W")
        trace = Trace("-i", self.dir / "odd.data")
        self.assertEqual(trace.of("i")[0]["name"], '<b>"\\ \x1b[2J\\xff\nsecond line')
        self.assertEqual([item.parents for item in trace.slices if item.name == "nor this"],
                         [["<never> ends"]])
        self.assertIn("power", Picture("-i", self.dir / "odd.data").texts)

    def test_clock_steps_put_entries_where_the_clock_was(self):
        entries = self.lines("steps.data")
        earlier, start, later = (self.one(entries, f"marker {name}").ns
                                 for name in ("earlier", "start", "later"))
        self.assertEqual([round((ns - start) / HOUR) for ns in (earlier, later)], [-1, 1])
        forward, back = self.one(entries, "step of +"), self.one(entries, "step of -")
        self.assertRegex(forward.text, r"\+3(599|600)\.\d+ s$")
        self.assertIn("occurred twice", back.text)
        self.assertEqual(back, entries[0])
        self.assertIn("set back", perf("timeline", "-i", self.dir / "steps.data").stderr)

        begin, end = self.one(entries, "begin across"), self.one(entries, "end across")
        self.assertTrue(begin.ns < forward.ns < end.ns - HOUR // 2)
        self.assertNotRegex(end.text, r"\(3\d\d\d\.\d+ s", "the step is no part of the length")

    def test_written_markers_are_shown_or_counted_as_lost(self):
        entries = self.lines("lost.data")
        lost = sum(int(entry.text.split()[1]) for entry in entries if entry.text[:5] == "lost ")
        shown = sum("marker flood" in entry.text for entry in entries)
        self.assertGreater(lost, 4000)
        # The workload's exit and the like may be among the lost records.
        self.assertIn(shown + lost, range(5000, 5010))

    def test_gaps_stand_where_they_began(self):
        gaps = json.loads((self.dir / "latency.json").read_text())["gaps"]
        self.assertTrue(gaps, "an emulator has gaps of 2 us")
        expected = {(wall_ns(gap["tod"]), gap["cpu"], gap["cause"]) for gap in gaps}
        found = {}
        for name in ("latency.data", "traced.data"):
            found[name] = {(entry.ns, int(gap[1]), gap[2]) for entry in self.lines(name) if (
                gap := re.match(r"latency gap of .* on CPU (\d+) \((\w+)\)", entry.text))}
        self.assertLessEqual(expected, found["latency.data"])
        # Before its run, perf latency tries a window that it does not report.
        traced = {gap for gap in found["traced.data"] if gap >= min(found["latency.data"])}
        self.assertTrue(traced)
        self.assertLessEqual(traced, found["latency.data"])

        trace = Trace("-i", self.dir / "latency.data")
        self.assertLessEqual(
            {(f"CPU {gap['cpu']} latency gaps", gap["duration_ns"]) for gap in gaps},
            {(item.row, item.end - item.start) for item in trace.slices})
        self.assertIn("CPU 0 latency gaps", Picture("-i", self.dir / "latency.data").texts)

    def test_tracepoints_show_their_fields(self):
        self.assertTrue([entry for entry in self.lines("traced.data", "--samples")
                         if re.search(r"hwlat:hwlat_result on CPU 0: cpu=0 loops=\d", entry.text)])

    def test_boots_and_recordings_are_sources_of_their_own(self):
        entries = self.lines("boots.data", *self.server)
        self.assertEqual([entry.source for entry in entries if " marker " in entry.text],
                         ["server.data", "boots.data@1", "boots.data@2"])
        self.assertEqual([entry.source for entry in self.lines("boots.data", "--span", "boot")
                          if " marker " in entry.text], ["boots.data@1", "boots.data@2"])

    def test_an_appended_recording_is_never_the_output(self):
        path = self.dir / "boots.data"
        result = perf("timeline", "-i", f"{path}@2", "-o", path, status=1)
        self.assertIn("is a recording", result.stderr)

    def test_pipe_compression_and_dwarf(self):
        piped = lines("-i", "-", input=(self.dir / "pipe.data").read_bytes())
        self.assertEqual(self.one(piped, "marker piped").source, "stdin")
        packed = self.lines("dwarf.data", "--samples")
        self.one(packed, "end packed")
        self.assertTrue([entry for entry in packed if "ld-linux" in entry.text.partition("\n")[2]])

    def test_a_recording_without_wall_time_is_refused(self):
        result = perf("timeline", *self.server, "-i", self.dir / "plain.data", status=1)
        self.assertRegex(result.stderr, "plain.data: .*perf record --tod")
        self.assertFalse(result.stdout)

    def test_a_cut_off_recording_gives_what_is_left(self):
        whole = (self.dir / "server.data").read_bytes()
        begins = [found.start() for found in re.finditer(rb"B\|\d+\|GET", whole)]
        (self.dir / "cut.data").write_bytes(whole[:begins[10]])
        self.assertEqual(sum("begin GET" in e.text for e in self.lines("cut.data")), 10)

    def test_perf_data_is_the_default_only_without_other_inputs(self):
        shutil.copy(self.dir / "odd.data", self.dir / "perf.data")
        self.assertEqual({entry.source for entry in lines(cwd=self.dir)}, {"perf.data"})
        result = perf("timeline", "--log", "server.log", cwd=self.dir)
        self.assertNotIn("perf.data", result.stdout)
        self.assertIn("add -i perf.data", result.stderr)

    def test_trace_has_every_kind_at_its_time(self):
        trace, entries = Trace(*self.all), lines(*self.all)
        span, = [item for item in trace.slices if item.name == "GET /report"]
        self.assertEqual(span, ("timeline_server", "worker-1", "GET /report",
                                self.one(entries, "begin GET /report").ns,
                                self.one(entries, "end GET /report").ns, []))
        self.assertEqual(trace.rows[self.slow_tid], "worker-1")
        self.assertEqual(sum(item.name == "query" and len(item.parents) == 1
                             for item in trace.slices), 16)
        self.assertEqual([event["name"] for event in trace.of("b") + trace.of("e")], ["batch"] * 2)
        self.assertEqual(collections.Counter(event["cat"] for event in trace.of("i")),
                         {"server.log": 16, "server.data": 1})
        self.assertEqual({event["name"] for event in trace.of("C")}, {"served", "resident"})

        slow = [item for item in trace.slices if item.name == "rebuild_index"]
        self.assertEqual({item.row for item in slow}, {f"worker-1 {self.slow_tid} cpu-clock"})
        self.assertIn(["serve", "handle_request"], [item.parents[-2:] for item in slow])
        self.assertTrue(all(span.start < item.start < span.end for item in slow))

    def test_trace_keeps_equal_pids_of_two_machines_apart(self):
        shutil.copy(self.dir / "server.data", self.dir / "other.data")
        trace = Trace(*self.server, "-i", self.dir / "other.data")
        self.assertEqual([re.sub(r"\d+$", "PID", item.process) for item in trace.slices
                          if item.name == "GET /report" and not item.parents],
                         ["server.data: timeline_server", "other.data: timeline_server PID"])

    def test_picture_names_its_rows_and_renders(self):
        picture = Picture(*self.all)
        self.assertLessEqual({"server.data", f"worker-1 {self.slow_tid}", "index is stale",
                              "server.log", "memory.csv", "resident", "served"}, set(picture.texts))
        self.assertTrue([text for text in picture.texts if text.endswith("% rebuild_index")])
        if not shutil.which("rsvg-convert"):
            self.skipTest("rendering needs rsvg-convert, from librsvg2-bin")
        self.assertEqual(run("rsvg-convert", input=picture.bytes, text=False).stdout[1:4], b"PNG")

    def test_speedscope_opens_the_trace(self):
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        if not chromium or not shutil.which("npm"):
            self.skipTest("needs chromium and npm")
        argv = [*self.all, "-i", self.dir / "odd.data", "-i", self.dir / "steps.data"]
        path = self.dir / "trace.json"
        perf("timeline", *argv, "-o", path)
        result = json.loads(run("node", BROWSER / "open-in-speedscope.mjs",
                                node_packages(), chromium, path).stdout)
        self.assertEqual(result["complaints"], [])

        frames = [frame["name"] for frame in result["exported"]["shared"]["frames"]]
        shown = collections.Counter()
        for profile in result["exported"]["profiles"]:
            row = re.search(r"\), (.*) \(tid \d+\)$", profile["name"])[1]
            for event in profile["events"]:
                shown[row, frames[event["frame"]]] += event["at"] * (-1)**(event["type"] == "O")

        slices = Trace(*argv).slices
        for row, name in (("worker-1", "GET /report"), ("worker-0", "query"),
                          (f"worker-1 {self.slow_tid} cpu-clock", "rebuild_index")):
            written_us = sum(item.end - item.start for item in slices
                             if (item.row, item.name) == (row, name)) / 1000
            self.assertGreater(written_us, 10000)
            self.assertAlmostEqual(shown[row, name], written_us, delta=0.01)
        self.assertIn('<never> ends {"unfinished":true}', frames)

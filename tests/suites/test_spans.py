# SPDX-License-Identifier: GPL-2.0
"""Reading spans, from recordings that are written here so that every figure is known."""
import copy
import csv
import io
import os
import random
import re
import shlex
import time

import harness
from span_recording import MS, SEC, US, Program, Recording

CONTRACT = "span,count,total_ns,mean_ns,p50_ns,p99_ns,max_ns"


def rows(text):
    """The rows of a report with -t, by span name."""
    return {row["span"]: row for row in csv.DictReader(io.StringIO(text))}


def states(row):
    return [int(row[f"{part}_ns"]) for part in ("running", "preempted", "blocked", "unknown")]


def histogram(text):
    """Samples by the other columns, from a report with -n -t'|'."""
    fields = [[field.strip() for field in line.split("|")] for line in text.splitlines()
              if line.strip() and not line.startswith("#")]
    return {" ".join(row[2:]).replace("[.] ", ""): int(row[1]) for row in fields}


class SpanCase(harness.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = Program(cls.dir, "serve", "parse", "query", "rebuild", "idle", "other")

    def recording(self, **options):
        return Recording(self.program, **options)

    def perf(self, command, recording, *argv, **options):
        path = recording.save(self.dir / "perf.data")
        stdio = ["--stdio"] if command == "report" else []
        return harness.perf(command, "-i", path, *stdio, *argv, **options)

    def report(self, recording, *argv, **options):
        return self.perf("report", recording, *argv, **options)

    def table(self, recording, *argv):
        return rows(self.report(recording, "--spans", "-t,", *argv).stdout)

    def samples(self, recording, keys, *argv):
        return histogram(self.report(recording, "-n", "-t|", "--sort", keys, *argv).stdout)

    def server(self, **options):
        """Two requests on one thread, with a nested span, while another thread is busy."""
        r = self.recording(**options)
        r.span(10 * MS, 20 * MS, 101, "request 1")
        r.work(10 * MS, 14 * MS, 101, "serve;parse")
        r.span(14 * MS, 20 * MS, 101, "db", "serve;query")
        r.work(20 * MS, 30 * MS, 101, "idle")
        r.span(30 * MS, 32 * MS, 101, "request 2", "serve;parse")
        r.work(0, 40 * MS, 102, "other")
        return r


class Filter(SpanCase):
    def test_percentages_are_of_the_selection(self):
        out = self.report(self.server(), "--span", "request 1", "--sort", "sym").stdout
        self.assertEqual(re.findall(r"([\d.]+)%\s+\[\.\] (\w+)", out),
                         [("60.00", "query"), ("40.00", "parse")])

    def test_globs(self):
        for globs, want in ((["request *"], {"parse": 6, "query": 6}), (["d?"], {"query": 6}),
                            (["db", "request [2-9]"], {"parse": 2, "query": 6})):
            argv = [f"--span={glob}" for glob in globs]
            self.assertEqual(self.samples(self.server(), "sym", *argv), want)

    def test_script_prints_only_the_profile_for_flame_graphs(self):
        result = self.perf("script", self.server(callchains=True), "--span", "db")
        stacks = result.stdout.strip().split("\n\n")
        self.assertEqual(len(stacks), 6)
        for stack in stacks:
            self.assertRegex(stack, r"^app +101 .* cpu-clock\S* *\n.* query.*\n.* serve.*$")

    def test_script_prints_markers_when_asked(self):
        out = self.perf("script", self.server(), "--span", "request 1", "-F", "marker").stdout
        self.assertEqual([line.strip() for line in out.splitlines()],
                         ["B|100|request 1", "B|100|db", "E", "E"])

    def test_async_span_covers_its_process(self):
        r = self.recording()
        r.marker(10 * MS, 101, "S|100|job|7")
        r.marker(15 * MS, 102, "F|100|job|7")
        for tid, function in (101, "parse"), (103, "query"), (201, "other"):
            r.work(0, 20 * MS, tid, function)
        self.assertEqual(self.samples(r, "sym", "--span", "job"), {"parse": 5, "query": 5})

    def test_async_span_written_for_a_script_covers_the_script(self):
        r = self.recording()
        for when, helper, kind in (10 * MS, 200, "S"), (15 * MS, 300, "F"):
            r.fork(when - 1, helper, 100)
            r.marker(when, helper, f"{kind}|100|job|1")
            r.exit(when + 1, helper)
        r.work(0, 20 * MS, 100, "parse")
        self.assertEqual(self.samples(r, "sym", "--span", "job"), {"parse": 5})

    def test_span_covers_child_processes_but_not_new_threads(self):
        r = self.recording()
        r.span(0, 10 * MS, 100, "build")
        for tid, function in (200, "parse"), (101, "other"):
            r.fork(1 * MS, tid, 100)
            r.work(2 * MS, 20 * MS, tid, function)
        self.assertEqual(self.samples(r, "sym", "--span", "build"), {"parse": 8})

    def test_pipe_gives_the_same(self):
        r = self.server()
        for argv in (["report", "--spans", "-t,"], ["report", "--slowest", "3", "-t,"],
                     ["script", "--span", "db", "-F", "tid,time,ip,sym"]):
            piped = harness.perf(*argv, "-i", "-", input=r.pipe(), text=False)
            self.assertEqual(piped.stdout.decode(), self.perf(argv[0], r, *argv[1:]).stdout)

    def test_no_match_fails_and_lists_names(self):
        for command in "report", "script":
            result = self.perf(command, self.server(), "--span", "request", status=None)
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(result.stderr, r"(?s)None of the 3 spans matches.*db\n.*request \*")

    def test_no_markers_names_the_remedy(self):
        r = self.recording(markers=False)
        r.work(0, 5 * MS, 101, "parse")
        for argv in ["--spans"], ["--slowest", "1"], ["--span", "*"]:
            result = self.report(r, *argv, status=None)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn("perf record --markers", result.stderr)

    def test_bad_options(self):
        for argv, want in ((["--slowest", "0"], "1 or more"), (["--slowest", "x"], "1 or more"),
                           (["--match", "x"], "needs --log"),
                           (["--around", "1s"], "need --log"), (["--csv", "x"], "needs --spans")):
            result = self.report(self.server(), *argv, status=None)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(want, result.stderr)


class Sort(SpanCase):
    def test_addresses_without_a_symbol_split_no_row(self):
        """They lie in libraries whose names come before and after the program's."""
        libraries = {"/none/a.so": 1 << 30, "/none/z.so": 2 << 30}
        unknown = {f"at {n}": (1 + (n % 8 == 0) << 30) + 16 * n for n in range(64)}
        program = copy.copy(self.program)
        program.address = {**program.address, **unknown}
        r = Recording(program)
        for path, start in libraries.items():
            r.map(101, path, start)
        names = ["parse", "query", "idle", "serve", "other", *unknown]
        for i, name in enumerate(names + random.Random(1).sample(names * 4, 4 * len(names))):
            r.sample(i * MS, 101, name)
        out = self.report(r, "--sort", "sym", "-n").stdout
        self.assertEqual(re.findall(r"(?m)^ +[\d.]+% +(\d+) ", out), ["5"] * len(names))

    def test_tied_rows_come_in_the_same_order_each_time(self):
        r = self.recording(callchains=True)
        for i in range(40):
            r.span(2 * i * MS, (2 * i + 1) * MS, 101 + i % 3, f"job {i}",
                   ";".join(["parse", "rebuild", "idle"][:1 + i % 2 + i % 5 // 4]))
        self.assertEqual(len({self.report(r, "--sort", "span").stdout for _ in range(8)}), 1)

    def test_innermost_span_with_other_keys(self):
        self.assertEqual(self.samples(self.server(), "span,sym"),
                         {"request 1 parse": 4, "db query": 6, "request 2 parse": 2,
                          "[no span] idle": 10, "[no span] other": 40})

    def test_with_filter_and_folding(self):
        self.assertEqual(self.samples(self.server(), "span", "--span", "req*", "--span-fold"),
                         {"request *": 6, "db": 6})

    def test_a_spreadsheet_gets_no_formula(self):
        r = self.recording()
        for i, name in enumerate(["=1+1", '"=2"', "a,=3"]):
            r.span(i * MS, (i + 1) * MS - 1, 101, name, "parse")
        out = self.report(r, "--sort", "span", "-q", "-t,").stdout
        self.assertEqual({row[1].strip() for row in csv.reader(io.StringIO(out)) if row},
                         {"'=1+1", '"=2"', "a.=3"})

    def test_as_an_output_field(self):
        out = self.report(self.server(), "-F", "sample,span").stdout
        self.assertRegex(out, r"\b6 +db")

    def test_children_are_counted_within_each_span(self):
        out = self.report(self.server(callchains=True), "--span", "request 1", "--sort",
                          "span,sym", "-gnone").stdout
        self.assertRegex(out, r"60\.00% +0\.00% +db +\[\.\] serve")
        self.assertRegex(out, r"40\.00% +0\.00% +request 1 +\[\.\] serve")

    def test_call_graph(self):
        out = self.report(self.server(callchains=True), "--sort", "span", "--no-children",
                          "-g", "folded,0,caller,count").stdout
        self.assertRegex(out, r"% +db *\n6 serve;query\n")

    def test_hierarchy(self):
        out = self.report(self.server(), "--sort", "span,sym", "--hierarchy").stdout
        self.assertRegex(out, r"% +db *\n +9\.68% +\[\.\] query")

    def test_tui(self):
        path = self.server(callchains=True).save(self.dir / "perf.data")
        socket = f"perf-time-test-{os.getpid()}"

        def tmux(*argv):
            return harness.run("tmux", "-L", socket, "-f", "/dev/null", *argv).stdout

        def wait_for(pattern):
            deadline = time.monotonic() + 60
            while not re.search(pattern, screen := tmux("capture-pane", "-p")):
                self.assertLess(time.monotonic(), deadline, screen)
                time.sleep(0.1)

        tmux("new-session", "-d", "-x", "100", "-y", "30", shlex.join(
            [str(harness.PERF), "report", "--tui", "-i", str(path), "--no-children", "--sort",
             "span,sym", "--span", "request 1"]))
        self.addCleanup(tmux, "kill-server")
        wait_for(r"Span +Symbol.*\n\+ +60\.00% +db +\[\.\] query.*\n\+ +40\.00% +request 1 ")
        tmux("send-keys", "E")
        wait_for(r"- +60\.00% +db .*\n +query.*\n +serve")


class Table(SpanCase):
    def test_contract(self):
        r = self.recording()
        for i in range(200):
            r.span(i * MS, i * MS + (i * 77 % 200 + 1) * US, 101 + i % 3, "a")
        r.span(0, SEC, 200, "b")
        self.assertEqual(self.report(r, "--spans", "-t,").stdout.splitlines(),
                         [CONTRACT + ",unknown_ns", f"b,1{f',{SEC}' * 5},0",
                          "a,200,20100000,100500,100000,198000,200000,0"])

    def test_for_reading(self):
        out = self.report(self.server(), "--spans").stdout
        self.assertRegex(out, r"Total +Mean +p50 +p99 +Max +Sampled +Unexplained +Unknown +Span\n")
        self.assertRegex(out, r"\n +1( +6\.000 ms){6} +0 +0 +db\n")

    def test_filters(self):
        r = self.server()
        r.span(0, MS, 202, "elsewhere")
        self.assertEqual(list(self.table(r, "--span", "request *")), ["request 1", "request 2"])
        self.assertEqual(list(self.table(r, "--tid", "202")), ["elsewhere"])
        self.assertEqual(list(self.table(r, "--time", "1000.025,")), ["request 2"])

    def test_numbered_names_fold_for_people_but_not_for_programs(self):
        r = self.recording()
        for i in range(100):
            r.span(i * MS, i * MS + US, 101, f"GET /user/{i}")
        self.assertRegex(self.report(r, "--spans").stdout, r"\n +100 .* GET /user/\*\n")
        self.assertIn("GET /user/99\n", self.report(r, "--spans", "--no-span-fold").stdout)
        self.assertEqual(len(self.table(r)), 100)
        self.assertEqual(self.table(r, "--span-fold")["GET /user/*"]["count"], "100")

    def test_terms_with_digits_are_not_folded(self):
        r = self.recording()
        for i, name in enumerate(["md5", "md4", "SHA256 of 7", "md17", "job3"]):
            r.span(i * MS, i * MS + US, 101, name)
        self.assertEqual(set(self.table(r, "--span-fold")),
                         {"md5", "md4", "SHA256 of *", "md*", "job*"})

    def test_switches_split_the_time(self):
        r = self.recording(switches=True)
        r.span(10 * MS, 110 * MS, 101, "a")
        r.away(0, 5 * MS, 101)
        r.away(20 * MS, 27 * MS, 101, preempted=True)
        r.away(30 * MS, 90 * MS, 101)
        r.away(0, SEC, 102, preempted=True)
        row = self.table(r)["a"]
        self.assertEqual(",".join(row), CONTRACT + ",running_ns,preempted_ns,blocked_ns,unknown_ns")
        self.assertEqual([int(ns) for ns in list(row.values())[7:]], [33 * MS, 7 * MS, 60 * MS, 0])
        self.assertRegex(self.report(r, "--slowest", "1").stdout, r"To blame: +blocked.*60\.00 ms")

    def test_the_largest_cause_comes_first(self):
        r = self.recording(switches=True)
        r.span(0, 100 * MS, 101, "a")
        r.work(0, 25 * MS, 101, "rebuild")
        r.away(46 * MS, 100 * MS - 1, 101, preempted=True)
        out = self.report(r, "--slowest", "1").stdout
        self.assertRegex(out, r"To blame: +preempted.*\n +And: +rebuild.*\n +And: +running")
        self.assertRegex(out, r"21\.00 ms .*of the running time, in no sample")

    def test_without_switches_the_rest_is_unexplained(self):
        r = self.recording()
        r.span(0, 100 * MS, 101, "a")
        r.work(0, 25 * MS, 101, "parse")
        for argv in ["--spans"], ["--slowest", "1"], ["--span", "a"]:
            out = self.report(r, *argv).stdout
            self.assertIn("unexplained 75.00 ms (75.0%)", out)
            self.assertIn("--switch-events", out)

    def test_text_is_shown_safely(self):
        names = {"naïve 日本": "naïve 日本", "a|b|c": "a|b|c", "echoed\n": "echoed",
                 "two\nlines": r"two\nlines", "\x1b[2Jred": r"\x1b[2Jred",
                 b"bad\xff": r"bad\xff", 'say "a,b"': 'say "a,b"', "%s%n": "%s%n",
                 "x" * 4000: "x" * 4000}
        r = self.recording()
        for i, name in enumerate(names):
            r.span(i * MS, (i + 1) * MS - 1, 101, name, "parse")
        r.marker(SEC, 101, "B|100|\x1b[open")
        r.marker(2 * SEC, 101, "end")
        self.assertEqual(set(self.table(r)), set(names.values()))

        for argv in ["--spans"], ["--slowest", "99"], ["--sort", "span"]:
            out = self.report(r, *argv).stdout
            self.assertNotRegex(out, "[\x1b\udc80-\udcff]")
            for shown in names.values():
                self.assertIn(shown[:100], out)
        self.assertEqual(self.samples(r, "sym", "--span", r"bad\xff"), {"parse": 1})


class Slowest(SpanCase):
    def requests(self, name, **options):
        """Fifty of 3 ms. Number 17 takes 20 ms more in rebuild(), and number 30 5 ms."""
        r = self.recording(**options)
        for i in range(50):
            begin, extra = i * 30 * MS, {17: 20 * MS, 30: 5 * MS}.get(i, 0)
            r.span(begin, begin + 3 * MS + extra, 101 + i % 2, name(i))
            r.work(begin, begin + 3 * MS, 101 + i % 2, "serve;parse")
            r.work(begin + 3 * MS, begin + 3 * MS + extra, 101 + i % 2, "serve;rebuild")
        r.work(0, 1500 * MS, 103, "other")
        return r

    def test_beside_the_typical_one(self):
        for name, kind in ((lambda i: "request", "request"), ("request {}".format, "request *"),
                           (lambda i: "GET /" + "x" * i, "GET *")):
            out = self.report(self.requests(name, callchains=True), "--slowest", "1").stdout
            self.assertIn(f"1. {name(17)}\n", out)
            self.assertRegex(out, r"Wall time: +23\.00 ms, 7\.7 times the median of 3\.000 ms")
            self.assertRegex(out, r"To blame: +rebuild \(app\): 20\.00 ms more")
            self.assertIn("in rebuild < serve\n", out)
            self.assertIn("2026-03-14 12:00:00.510000", out)
            self.assertIn(f"48 of the 50 spans named '{kind}'", out)
            self.assertRegex(out, r"20\.00 ms +0 +20\.00 ms +rebuild")
            self.assertRegex(out, r"3\.000 ms +3\.000 ms +0 +parse")
            self.assertNotRegex(out, r"other|\n2\. ")

    def test_its_selection_gives_its_samples(self):
        r = self.requests(lambda i: "request")
        argv = re.search(r"Select: +(.*)", self.report(r, "--slowest", "1").stdout)[1].split()
        symbols = self.perf("script", r, *argv, "-F", "ip,sym").stdout
        self.assertEqual((symbols.count("rebuild"), symbols.count("parse")), (20, 3))

    def test_in_a_report_too_though_other_threads_run_the_same_code(self):
        r = self.recording()
        r.span(10 * MS, 30 * MS, 101, "slow", "parse")
        r.span(12 * MS, 17 * MS, 102, "quick", "parse")
        argv = re.search(r"Select: +(.*)", self.report(r, "--slowest", "1").stdout)[1].split()
        for selection in argv, ["--span", "*", "--tid", "101"]:
            self.assertEqual(self.samples(r, "sym", *selection), {"parse": 20})

    def test_with_span_it_picks_among_those_and_compares_with_all(self):
        out = self.report(self.requests("request {}".format), "--slowest", "2", "--span",
                          "request 3?", "-t,").stdout
        self.assertEqual([(name, row["wall_ns"], row["median_ns"], row["function"])
                          for name, row in rows(out).items()],
                         [("request 30", "8000000", "3000000", "rebuild"),
                          ("request 31", "3000000", "3000000", "")])

    def test_a_span_without_peers(self):
        out = self.report(self.server(), "--slowest", "9", "--span", "db").stdout
        self.assertIn("no other span", out)
        self.assertRegex(out, r"6\.000 ms +n/a +n/a +query")


class Anomalies(SpanCase):
    def check(self, r, lengths, *notes):
        result = self.report(r, "--spans", "-t,")
        self.assertEqual({name: int(row["total_ns"]) for name, row in rows(result.stdout).items()},
                         lengths)
        for note in notes:
            self.assertRegex(result.stderr, note)
            self.assertRegex(self.report(r, "--spans").stdout, note)

    def test_missing_begins_and_ends(self):
        r = self.recording()
        r.marker(1, 101, "E")
        r.span(10, 20, 101, "a")
        r.marker(30, 101, "B|100|hung")
        r.span(40, 55, 101, "b")
        r.fork(50, 102, 101)
        r.marker(60, 102, "E")
        r.marker(61, 102, "F|100|never|1")
        r.marker(70, 102, "B|100|dies")
        r.exit(80, 102)
        r.fork(90, 102, 101)
        r.span(100, 130, 102, "c")
        notes = (r"open at the start.*: 1\n", r"Ends with no begin: 2\n",
                 r"open at the end.*: 1 .*'hung', 100 ns", r"thread exited.*: 1 .*'dies', 10 ns")
        self.check(r, {"a": 10, "b": 15, "c": 30}, *notes)
        for note in notes:
            self.assertRegex(self.perf("script", r, "--span", "*").stderr, note)

    def test_any_events_in_any_order_give_times_that_add_up(self):
        for seed in range(20):
            rng, r = random.Random(seed), self.recording(switches=True, callchains=True)
            r.span(0, 1, 900, "first")
            for _ in range(400):
                when, name = rng.randrange(2, SEC), rng.choice("abc")
                tid, parent = rng.choices([100, 101, 200, 201, 300], k=2)
                text = rng.choice([f"B|1|{name}", "E", f"S|1|{name}|1", f"F|1|{name}|1"])
                actions = [(r.marker, tid, text), (r.sample, tid, "serve;parse"),
                           (r.away, when + rng.randrange(SEC), tid, seed % 2),
                           (r.fork, tid, parent), (r.exit, tid), (r.lost, tid, 1)]
                action, *argv = rng.choices(actions, weights=[20, 3, 3, 3, 3, 1])[0]
                action(when, *argv)

            self.report(r, "--slowest", "99")
            self.report(r, "--sort", "span", "--span", "[ab]")
            for row in self.table(r).values():
                self.assertEqual(sum(states(row)), int(row["total_ns"]))

    def test_reused_cookie(self):
        r = self.recording()
        for when, text in (1, "S"), (10, "S"), (12, "F"), (20, "S"), (23, "F"):
            r.marker(when, 101, f"{text}|100|job|1")
        self.check(r, {"job": 5}, r"begun again.*: 1\n")

    def test_deep_nesting(self):
        r = self.recording()
        for depth in range(300):
            r.span(1 + depth, 1001 - depth, 101, "deep" if depth else "outer")
        self.check(r, {"outer": 1000, "deep": sum(1000 - 2 * depth for depth in range(1, 300))})

    def test_lost_records(self):
        r = self.recording()
        r.span(10, 20, 101, "before")
        r.marker(30, 101, "B|100|cut")
        r.lost(60, 101, 2)
        r.marker(60, 101, "E")
        r.span(70, 85, 101, "after")
        self.check(r, {"before": 10, "after": 15}, r"Lost records: 2 ", r"left out.*: 1\n")

    def test_loss_reported_after_the_thread_has_moved_on(self):
        for reported in True, False:
            r = self.recording()
            r.span(10, 20, 101, "before")
            r.marker(30, 101, "B|100|cut")
            r.marker(60, 101, "E", cpu=1)
            r.lost_markers_in_all(2)
            if reported:
                r.lost(90, 102, 2)
            self.check(r, {"before": 10}, r"Lost records: 2 ", r"left out.*: 1\n")

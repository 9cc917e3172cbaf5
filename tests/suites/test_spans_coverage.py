# SPDX-License-Identifier: GPL-2.0
"""What a recording does not cover is unknown, and a span has only its own time and samples."""
import os
import random
import re
import shlex
import struct
import subprocess
import sys

import harness
from span_recording import MS, PREEMPT, SEC, START_NS, SWITCH, SWITCH_OUT, US
from test_spans import SpanCase, histogram, rows

THROTTLE, UNTHROTTLE, PAUSE_ID = 5, 6, 0x5041555345000000
UNIQUE = 0x7065 << 48
MATCH = r"tid=(?<tid>\d+) req=(?<name>\S+) took=(?<took>\S+)"
STATES = ("running", "preempted", "blocked")
PYTHON = {"PYTHONPATH": str(harness.BUILD / "python")}


def pause(r, begin, end):
    """Takes out what lies in between, and says so as perf record does."""
    r.records = [record for record in r.records if not begin < record[0] < end]
    for event in range(2):
        for kind, time in (THROTTLE, begin), (UNTHROTTLE, end):
            r.side_band(None, 0, kind, 0, struct.pack("<3Q", START_NS + time, 0, PAUSE_ID),
                        event=event)


def lose(r, begin, end, tid):
    """CPU 0's buffer is full in between."""
    kept = [record for record in r.records if not begin < record[0] < end]
    count, r.records = len(r.records) - len(kept), kept
    r.lost(end, tid, count)


class Synthetic(SpanCase):
    def slowest(self, r, count=1):
        return rows(self.report(r, "--slowest", count, "-t,").stdout)

    def with_a_slow_request(self, end="E", **options):
        r = self.recording(**options)
        r.span(MS, 3 * MS, 101, "request 1", "serve")
        r.marker(10 * MS, 101, "B|100|request 2")
        r.work(10 * MS, 410 * MS, 101, "rebuild")
        r.marker(410 * MS, 101, end)
        r.span(420 * MS, 422 * MS, 101, "request 3", "serve")
        return r


class Losses(Synthetic):
    def test_one_on_another_cpu_leaves_a_span_alone(self):
        for switches in False, True:
            r = self.with_a_slow_request(switches=switches)
            r.away(100 * MS + 600 * US, 101 * MS, 101)
            r.sample(50 * MS, 201, "other", cpu=1)
            r.lost(200 * MS, 201, 1, cpu=1)
            row = self.slowest(r)["request 2"]
            self.assertEqual([row[key] for key in ("wall_ns", "at_least", "unknown_ns")],
                             [str(400 * MS), "0", "0"])

    def test_a_span_that_one_touched_is_listed_with_what_is_known(self):
        for end, length, at_least in ("E", 189500 * US, "1"), ("E||#2", 400 * MS, "0"):
            r = self.with_a_slow_request(end, switches=True)
            lose(r, 200 * MS, 250 * MS, 101)
            row = self.slowest(r)["request 2"]
            self.assertEqual([row[key] for key in ("wall_ns", "at_least", "function")],
                             [str(length), at_least, "rebuild"])
            self.assertEqual(int(row["unknown_ns"]), 50500 * US if at_least == "0" else 0)
            self.assertEqual("request 2" in self.table(r), at_least == "0")

    def test_a_span_whose_end_was_hidden_does_not_take_later_samples(self):
        for hide in pause, lambda *argv: lose(*argv, 101):
            r = self.recording()
            r.span(MS, 20 * MS, 101, "request", "serve")
            r.work(20 * MS, 50 * MS, 101, "idle")
            hide(r, 10 * MS, 30 * MS)
            self.assertEqual(self.samples(r, "span,sym", "--span", "request"), {"request serve": 9})
            script = self.perf("script", r, "--span", "request", "-F", "ip,sym").stdout
            self.assertEqual(script.split()[1::2], ["serve"] * 9)

    def test_markers_after_the_last_of_a_thread_show_no_running(self):
        """The kernel stops following a thread that runs a set-uid program."""
        r = self.recording(switches=True)
        r.exit(MS, 100)
        r.span(2 * MS, 102 * MS, 100, "nap")
        self.assertEqual(self.slowest(r)["nap"]["unknown_ns"], str(100 * MS))

    def test_a_child_that_leaves_no_record_is_not_waiting_for_a_cpu(self):
        r = self.recording(switches=True)
        r.span(MS, 102 * MS, 100, "job")
        r.fork(2 * MS, 200, 100)
        r.away(3 * MS, 101 * MS, 100)
        row = self.slowest(r)["job"]
        self.assertEqual((row["preempted_ns"], row["unknown_ns"]), ("0", str(98 * MS)))

    def test_a_pipe_invents_no_span(self):
        r = self.recording()
        for i in range(50):
            r.span(i * MS + 1, i * MS + 900 * US, 101, "request", "serve")
        pause(r, 10 * MS + 100, 20 * MS + 100)
        lose(r, 30 * MS + 100, 40 * MS + 100, 101)
        out = harness.perf("report", "-i", "-", "--spans", "-t,", input=r.pipe(), text=False)
        row = rows(out.stdout.decode())["request"]
        self.assertEqual((int(row["count"]), int(row["max_ns"])), (28, 900 * US - 1))

    def test_zeroed_bytes_invent_no_span_even_in_a_copy(self):
        r = self.recording(switches=True)
        for i in range(2000):
            r.span(i * MS + 1, i * MS + 900 * US, 101, "request", "serve")
        path, copy = r.save(self.dir / "zeroed.data"), self.dir / "copy.data"
        whole = path.read_bytes()
        for at in range(100000, 100200, 40):
            path.write_bytes(whole[:at] + bytes(65536) + whole[at + 65536:])
            harness.perf("inject", "-i", path, "-o", copy, "-f")
            for data in path, copy:
                out = harness.perf("report", "-i", data, "--spans", "-t,")
                self.assertIn("damaged", out.stderr)
                row = rows(out.stdout)["request"]
                self.assertEqual(int(row["max_ns"]), 900 * US - 1)
                self.assertGreater(int(row["count"]), 1400)


class Pairing(Synthetic):
    def test_forgotten_ends_cost_only_their_own_spans(self):
        r = self.recording()
        for i in range(1, 4001):
            r.marker(i * MS, 101, f"B|100|request {i}")
            if i % 10 != 1:
                r.marker(i * MS + 500, 101, "E")
        result = self.report(r, "--spans", "--span-fold", "-t,")
        row = rows(result.stdout)["request *"]
        self.assertEqual((row["count"], row["max_ns"]), ("3600", "500"))
        self.assertRegex(result.stderr, r"never ended: 400 \(such as 'request \d+1', ")

    def test_no_process_ends_anothers_span(self):
        r = self.recording()
        r.fork(1, 200, 100)
        r.fork(2, 300, 100)
        r.marker(10, 200, "S|1|request|7")
        r.marker(600, 300, "F|1|request|7")
        r.marker(700, 300, "F|200|request|7")
        r.marker(1510, 200, "F|1|request|7")
        self.assertEqual(self.table(r)["request"]["total_ns"], "1500")

    def test_many_open_spans_with_forks(self):
        r, count = self.recording(switches=True), 2000
        for i in range(count):
            r.marker(1 + i, 100, f"S|100|job|{i}")
            r.marker(2 * SEC + i, 100, f"F|100|job|{i}")
        for child in 200, 300:
            r.fork(MS + child, child, 100)
            r.work(2 * MS, 7 * MS, child, "other")
        out = self.report(r, "--slowest", 1, "-t,").stdout
        self.assertEqual(rows(out)["job"]["samples"], "10")
        self.assertEqual(self.table(r)["job"]["count"], str(count))


class History:
    """Three threads serve requests on two CPUs, and all that they do is remembered."""

    def __init__(self, r, rng, numbered):
        self.r, self.rng, self.numbered, self.spans = r, rng, numbered, {}
        for tid in 101, 102, 201:
            self.tid, self.now, self.cpu, self.begun = tid, tid, rng.randrange(2), 0
            self.spent = dict.fromkeys(STATES, 0)
            while self.now < 400 * MS:
                self.request(depth=0)

    def spend(self, state, most):
        length = self.rng.randrange(1000, most)
        self.now += length
        self.spent[state] += length

    def request(self, depth):
        r, rng, tid = self.r, self.rng, self.tid
        self.begun += 1
        number, begin, before = self.begun, self.now, dict(self.spent)
        name, asynchronous = f"{tid}-{number}", tid == 201 and not depth
        key = f"200|job|{UNIQUE + number if self.numbered else 7}"
        r.marker(self.now, tid, f"S|{key}" if asynchronous else f"B||{name}", self.cpu)
        for _ in range(rng.randrange(30 if rng.random() < 0.1 else 4)):
            self.spend("running", MS)
            step = rng.choice(["sample", "sample", "blocked", "preempted", "nested"])
            if step == "sample":
                r.sample(self.now, tid, "serve", self.cpu)
            elif step in STATES:
                r.side_band(self.now, tid, SWITCH, SWITCH_OUT | PREEMPT * (step == "preempted"),
                            b"", self.cpu)
                self.spend(step, 3 * MS)
                self.cpu = rng.randrange(2)
                r.side_band(self.now, tid, SWITCH, 0, b"", self.cpu)
            elif depth < 2 and tid != 201:
                self.request(depth + 1)
        self.spend("running", MS)
        end = f"E||#{number}/{self.begun}" if self.numbered else "E"
        r.marker(self.now, tid, f"F|{key}" if asynchronous else end, self.cpu)
        self.spans[tid, START_NS + begin] = {s: self.spent[s] - before[s] for s in STATES}
        self.spend("running", MS)

    def overflow(self, begin, end, cpu):
        """A loss is told with the next record of its buffer, or else only in the totals."""
        def is_there(record):
            data = record[1]
            event_id = data[8:16] if data[0] == 9 else data[-8:]
            return (struct.unpack("<Q", event_id)[0] - 1) % 2 == cpu
        r = self.r
        gone = {record for record in r.records if begin < record[0] < end and is_there(record)}
        r.records = [record for record in r.records if record not in gone]
        later = [record[0] for record in r.records if record[0] >= end and is_there(record)]
        if gone and later:
            r.lost(min(later) - 1, 900, len(gone), cpu)
        if gone:
            r.lost_markers_in_all(len(gone), cpu)


class Property(Synthetic):
    def test_whatever_is_cut_out_no_span_is_invented_and_no_gap_is_blocked(self):
        for seed in range(24):
            rng, r = random.Random(seed), self.recording(switches=seed % 3 > 0)
            history = History(r, rng, numbered=seed % 2)
            if not r.switches:
                r.records = [record for record in r.records if record[1][0] != SWITCH]
            for begin in rng.sample(range(40 * MS, 420 * MS, 60 * MS), 3):
                end = begin + rng.randrange(100 * US, 30 * MS)
                if rng.random() < 0.4:
                    pause(r, begin, end)
                else:
                    history.overflow(begin, end, rng.randrange(2))
            path = r.save(self.dir / "cut.data")
            if seed % 4 > 1:
                whole = path.read_bytes()
                at = rng.randrange(4000, len(whole) - 4000)
                path.write_bytes(whole[:at] + bytes(2000) + whole[at + 2000:])
            with self.subTest(seed=seed):
                self.check(path, history.spans)

    def check(self, path, truth):
        def report(*argv):
            lines = harness.perf("report", "-i", path, "-t,", *argv).stdout.splitlines()
            return [dict(zip(lines[0].split(","), line.split(","))) for line in lines[1:]]

        complete = []
        for row in report("--slowest", 9999):
            true = truth[int(row["tid"]), int(row["begin_ns"])]
            length = int(row["wall_ns"])
            if row["at_least"] == "1":
                self.assertLessEqual(length, sum(true.values()), row)
            else:
                self.assertEqual(length, sum(true.values()), row)
                complete.append(length)
            for state in STATES:
                self.assertLessEqual(int(row[f"{state}_ns"] or 0), true[state], row)
        self.assertGreater(len(complete), len(truth) / 2)
        self.assertEqual(sum(int(row["total_ns"]) for row in report("--spans")), sum(complete))


class Turns(Synthetic):
    def event_loop(self, **options):
        """'db' does 2 ms of its 1 s itself, and 'zip' has the thread for 400 ms of the rest."""
        r = self.recording(**options)
        for ms, text in ((1, "S|100|zip|1"), (50, "S|100|db|2"), (50, "R|100|db|2"), (51, "Y|100"),
                         (100, "R|100|zip|1"), (500, "F|100|zip|1"), (500, "Y|100"),
                         (1049, "R|100|db|2"), (1050, "F|100|db|2")):
            r.marker(ms * MS, 101, text)
        r.work(10 * MS, 20 * MS, 101, "idle")
        r.work(50 * MS, 51 * MS, 101, "query")
        r.work(100 * MS, 500 * MS, 101, "rebuild")
        r.work(1049 * MS, 1050 * MS, 101, "query")
        r.work(0, SEC, 102, "other")
        return r

    def test_a_span_has_only_its_own_samples(self):
        self.assertEqual(self.samples(self.event_loop(), "sym", "--span", "db"), {"query": 2})
        self.assertEqual(self.samples(self.event_loop(), "sym", "--span", "zip"), {"rebuild": 400})
        found = self.samples(self.event_loop(), "span,sym")
        self.assertEqual({key for key in found if "zip" in key}, {"zip rebuild"})

    def test_a_request_that_no_thread_took_up_has_no_samples(self):
        r = self.event_loop(switches=True)
        r.marker(2 * SEC, 101, "S|100|db|3")
        r.work(2 * SEC, 4 * SEC, 102, "other")
        r.marker(4 * SEC, 101, "F|100|db|3")
        row = self.slowest(r)["db"]
        self.assertEqual((row["samples"], row["suspended_ns"]), ("0", str(2 * SEC)))

    def test_a_pause_casts_doubt_only_on_the_spans_that_were_open(self):
        """Thread 102 may have entered 'old' in the pause, and says nothing afterwards."""
        r = self.recording()
        for ms, tid, text in ((1, 101, f"S|100|old|{UNIQUE}"), (2, 102, f"R|100|old|{UNIQUE}"),
                              (3, 102, "Y|100"), (30, 101, "S|100|new|2"), (40, 101, "R|100|new|2"),
                              (41, 101, "F|100|new|2"), (50, 101, f"F|100|old|{UNIQUE}")):
            r.marker(ms * MS, tid, text)
        pause(r, 10 * MS, 20 * MS)
        table = self.table(r)
        self.assertEqual([int(table[name]["unknown_ns"]) for name in ("old", "new")], [40 * MS, 0])

    def test_the_rest_is_waiting_to_be_resumed(self):
        for switches in False, True:
            r = self.event_loop(switches=switches)
            table = self.table(r)
            self.assertEqual([int(table[name]["suspended_ns"]) for name in ("db", "zip")],
                             [998 * MS, 99 * MS])
            self.assertEqual((table["db"]["unknown_ns"], table["db"].get("blocked_ns", "0")),
                             ("0", "0"))
            out = self.report(r, "--slowest", 1).stdout
            self.assertIn("To blame:  waiting to be resumed: 998.0 ms", out)
            self.assertIn("Meanwhile: 'zip' had thread 101 for 400.0 ms of the 998.0 ms", out)
            self.assertNotIn("rebuild", out)


class Real(harness.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = harness.compile_c("span-turns", cls.dir)
        cls.data = cls.dir / "perf.data"

    def record(self, *argv, **options):
        return harness.perf("record", "-o", self.data, "-e", "cpu-clock", "--switch-events",
                            *argv, cwd=self.dir, **options).stdout

    def report(self, *argv, data=None):
        return harness.perf("report", "-f", "--stdio", "-i", data or self.data, *argv,
                            cwd=self.dir).stdout

    def check_lengths(self, printed, data=None):
        """Returns how many of the requests are missing."""
        longest = dict(re.findall(r"^(r\d+) (\d+)$", printed, re.M))
        found = rows(self.report("--slowest", 99999, "-t,", data=data))
        self.assertGreater(len(found), 5)
        for name, row in found.items():
            if name in longest:
                self.assertLess(int(row["wall_ns"]), int(longest[name]) * 1.01 + 1000, name)
        return len(longest.keys() - found.keys())

    def ask_log(self, text):
        (self.dir / "app.log").write_text(text)
        return rows(self.report("--log", "app.log", "--match", MATCH, "--slowest", 99, "-t,"))


class Host(Real):
    def test_a_pause_joins_no_requests(self):
        (control, to_control), (from_ack, ack) = os.pipe(), os.pipe()
        with subprocess.Popen([harness.PERF, "record", "-q", "-o", self.data, "--markers",
                               f"--control=fd:{control},{ack}", self.program, "steady"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                              pass_fds=(control, ack), env=harness.environment()) as recorder:
            os.close(control)
            os.close(ack)
            printed = ""
            for command in b"disable\n", b"enable\n", b"ping\n":
                printed += "".join(recorder.stdout.readline() for _ in range(40))
                os.write(to_control, command)
                os.read(from_ack, 16)
            printed += recorder.communicate("")[0]
        os.close(to_control)
        os.close(from_ack)
        self.assertGreater(self.check_lengths(printed), 0)

    def test_nor_do_the_ranges_of_a_delay(self):
        printed = self.record("--markers", "-D", "1-300,800-60000", "sh", "-c",
                              f"sleep 1.5 | {self.program} steady")
        self.assertGreater(self.check_lengths(printed), 0)

    def test_overwritten_time_is_not_blocked(self):
        log = self.record("--tod", "-g", "--overwrite", "-m", 8, self.program, "log")
        row = self.ask_log(log)["r-10"]
        self.assertEqual((row["blocked_ns"], row["cause"]), ("0", "unknown"))

    def test_a_thread_that_was_not_recorded_is_not_blocked(self):
        log = self.record("--tod", "--no-inherit", "sh", "-c", f"{self.program} log; true")
        row = self.ask_log(log)["r-10"]
        self.assertEqual(row["unknown_ns"], row["wall_ns"])

    def test_nor_is_one_that_logs_the_id_of_its_pid_namespace(self):
        log = self.record("--tod", "unshare", "--map-root-user", "--pid", "--fork", self.program,
                          "log")
        self.assertGreater(int(self.ask_log(log)["r-10"]["running_ns"]), 100 * MS)

    def test_a_child_that_is_not_recorded_does_not_wait_for_a_cpu(self):
        for options in ["--no-inherit"], ["--per-thread"], ["--no-inherit", "--overwrite"]:
            self.record("--markers", *options, harness.PERF, "mark", "--span", "nap", "sleep", 0.3)
            row = rows(self.report("--slowest", 1, "-t,"))["nap"]
            self.assertGreater(int(row["blocked_ns"]), 100 * MS, options)

    def test_a_thread_of_which_there_are_only_markers_is_not_running(self):
        """The threads that a program starts do not inherit a group that is read in samples."""
        code = """if 1:
            import threading, time, perf_marker
            threading.Thread(target=perf_marker.span("nap")(time.sleep), args=[0.1]).start()
            """
        harness.perf("record", "-o", self.data, "-e", "{cpu-clock,page-faults}:uS", "--markers",
                     "--switch-events", sys.executable, "-c", code, env=PYTHON)
        row = rows(self.report("--slowest", 1, "-t,"))["nap"]
        self.assertEqual(row["unknown_ns"], row["wall_ns"])
        self.assertIn("its thread was not recorded", self.report("--slowest", 1))

    def test_the_time_before_attaching_is_not_blocked(self):
        code = """if 1:
            import os, sys, time
            begin = time.time()
            print(begin)
            time.sleep(0.3)
            print()
            sys.stdin.readline()
            end = time.time()
            print(f"{end:.6f} tid={os.getpid()} req=r took={end - begin:.6f}s")
            sys.stdin.read()
            """
        with subprocess.Popen([sys.executable, "-uc", code], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True) as server:
            server.stdout.readline()
            server.stdout.readline()
            fds = server.stdin.fileno(), server.stdout.fileno()
            log = self.record("--tod", "-p", server.pid, "--", "bash", "-c",
                              "sleep 0.1; echo >&%d; head -1 <&%d" % fds, pass_fds=fds)
        row = self.ask_log(log)["r"]
        self.assertGreater(int(row["unknown_ns"]), 290 * MS)
        self.assertGreater(int(row["blocked_ns"]), 90 * MS)

    def test_a_script_in_a_pid_namespace_owns_its_span(self):
        mark = f"{shlex.quote(str(harness.PERF))} mark"
        self.record("--markers", "unshare", "--map-root-user", "--pid", "--fork", "sh", "-c",
                    f'{mark} "S|$$|job|1"; {self.program} log; {mark} "F|$$|job|1"; true')
        found = histogram(self.report("-n", "-t|", "--sort", "sym", "--span", "job"))
        self.assertEqual(max(found, key=found.get), "resize")

    def test_an_event_loop(self):
        code = """if 1:
            import asyncio, os, zlib, perf_marker
            async def wait(done):
                with perf_marker.span("db"):
                    await done.wait()
            async def work(done):
                with perf_marker.span("zip"), perf_marker.span("inner"):
                    zlib.compress(os.urandom(2000000))
                done.set()
            async def main():
                done = asyncio.Event()
                await asyncio.gather(wait(done), work(done))
            asyncio.run(main())
            """
        self.record("--markers", sys.executable, "-c", code, env=PYTHON)
        found = rows(self.report("--slowest", 3, "-t,"))
        self.assertEqual((found["db"]["cause"], found["db"]["meanwhile"]), ("suspended", "zip"))
        self.assertGreaterEqual(int(found["db"]["suspended_ns"]), int(found["zip"]["wall_ns"]))
        self.assertGreaterEqual(int(found["zip"]["samples"]), int(found["inner"]["samples"]))

    def test_a_thread_pool(self):
        printed = self.record("--markers", self.program, "pool")
        table = rows(self.report("--spans", "-t,"))
        for (name, longest), own, other in zip(map(str.split, printed.splitlines()),
                                               ("resize", "encode"), ("encode", "resize")):
            self.assertLess(int(table[name]["total_ns"]), int(longest) * 1.01)
            self.assertGreater(int(table[name]["suspended_ns"]), 49 * MS)
            found = histogram(self.report("-n", "-t|", "--sort", "sym", "--span", name))
            self.assertIn(own, found)
            self.assertNotIn(other, found)


class Kernel(Real):
    def test_plain_ends_join_no_requests(self):
        # In real time, the debug kernel needs seconds to start a program that it samples.
        slow = 8 if harness.kernel == "debug" else 1
        harness.guest(f"""
            record() {{
                out=$1; shift
                sleep {3 * slow} | perf record -q -F {4000 // slow ** 2} --markers \\
                    --switch-events -o $out.data "$@" ./span-turns plain >$out.out
            }}
            record delay -D {300 * slow}-{800 * slow},{1300 * slow}-{1600 * slow} || true
            record overwrite --overwrite -g -m 16
            """, "--parallel", cwd=self.dir)
        for name in "delay", "overwrite":
            printed = (self.dir / f"{name}.out").read_text()
            self.assertGreater(self.check_lengths(printed, f"{name}.data"), 0)

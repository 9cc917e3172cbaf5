# SPDX-License-Identifier: GPL-2.0
"""perf record --waits on real programs, whose waits are arranged and timed by themselves."""
import collections
import json
import os
import re
import subprocess
import unittest
from xml.etree import ElementTree

import harness
import postgres
from test_spans import rows, states

SLOW = "--span", "request 21"

Truth = collections.namedtuple("Truth", "wall queued cpu other")


def needs_tracepoints():
    if os.geteuid():
        raise unittest.SkipTest("the scheduler's tracepoints need root")


class WaitCase(harness.Case):
    def report(self, name, *argv, **options):
        return harness.perf("report", "--stdio", "-i", self.dir / f"{name}.data", *argv,
                            **options).stdout

    def truth(self, name):
        return Truth(*map(int, (self.dir / f"{name}.txt").read_text().split()))

    def verdict(self, name):
        return self.report(name, "--slowest", "1", *SLOW).split("Select:")[0]

    def times(self, name):
        return rows(self.report(name, "--spans", "-t,", *SLOW))["request 21"]

    def check_wait(self, name, kind, wakeup_seen=True):
        """If its wake-up was not recorded, the wait for a CPU after it is part of a wait."""
        truth, row = self.truth(name), self.times(name)
        asleep = truth.wall - truth.queued - truth.cpu
        self.assertEqual(sum(states(row)), int(row["total_ns"]))
        self.assertGreater(int(row[f"{kind}_ns"]), 0.95 * asleep)
        self.assertLess(int(row[f"{kind}_ns"]), 1.05 * (asleep if wakeup_seen else truth.wall))


class Host(WaitCase):
    """Only the program's own tasks are recorded."""

    @classmethod
    def setUpClass(cls):
        needs_tracepoints()
        super().setUpClass()
        cls.server = harness.compile_c("wait-server", cls.dir)

    def record(self, scene, *options, prefix=()):
        name = "-".join([scene, *options, *prefix[:1]])
        if not (self.dir / f"{name}.txt").exists():
            out = harness.run(*prefix, harness.PERF, "record", "--tod", "--markers", "-ecpu-clock",
                              "--waits", *options, "-o", f"{name}.data", self.server, scene,
                              cwd=self.dir).stdout
            (self.dir / f"{name}.txt").write_text(out)
        return name

    def check_mutex(self, name, function):
        self.check_wait(name, "lock")
        self.assertRegex(self.verdict(name),
                         rf"waiting for a lock, in {function} .*\n.* < handle_request < main.*\n"
                         rf" +Woken by: +batch {self.truth(name).other} of process \d+, "
                         r"in span 'batch close', running sort_table ")

    def test_a_mutex_held_by_a_computing_thread(self):
        name = self.record("mutex")
        self.check_mutex(name, "(lock_table|update_account)")
        row = rows(self.report(name, "--slowest", "1", "-t,", *SLOW))["request 21"]
        if row["cause"] != "cpu":
            self.assertEqual([row[key] for key in ("cause", "other", "other_span",
                                                   "other_function")],
                             ["lock", "batch", "batch close", "sort_table"])

    def test_no_other_task_is_traced(self):
        out = harness.perf("script", "-i", self.dir / f"{self.record('mutex')}.data", "-G",
                           "-F", "pid,event").stdout
        self.assertEqual(len(set(re.findall(r"(\d+) +sched:", out))), 1)

    def test_with_dwarf_call_graphs(self):
        self.check_mutex(self.record("mutex", "--call-graph=dwarf", "-F500"), "lock_table")

    def test_in_a_pid_namespace(self):
        name = self.record("mutex", prefix=("unshare", "--pid", "--fork", "--mount-proc"))
        self.check_mutex(name, "(lock_table|update_account)")

    def test_a_lock_that_is_tried_again_after_each_timeout(self):
        name = self.record("retry", "--call-graph=dwarf", "-F500")
        self.assertRegex(self.verdict(name), r"lock, in retry_lock .*\n.*\n +Woken by: +batch ")
        self.check_wait(self.record("retry"), "lock")

    def test_a_chain_through_a_pipe_and_a_lock(self):
        name = self.record("chain")
        self.check_wait(name, "pipe")
        self.assertRegex(self.verdict(name),
                         r"Woken by: +relay \d+ .*itself waiting for a lock in .*\n"
                         rf" +woken by batch {self.truth(name).other} .*running sort_table ")

    def test_a_timer_is_not_the_thread_that_it_interrupted(self):
        name = self.record("sleep")
        self.check_wait(name, "sleep")
        self.assertRegex(self.verdict(name), r"sleep or timeout, in .*\n.*\n +Woken by: +a timer\n")

    def test_a_timeout_is_no_lock_though_its_interrupt_is_not_seen(self):
        for scene in "timeout", "idle":
            name = self.record(scene)
            self.assertAlmostEqual(int(self.times(name)["sleep_ns"]) / 2e8, 1, delta=0.05)
            self.assertRegex(self.verdict(name), r"Woken by: +a timer\n")

    def test_a_hog_that_is_not_recorded(self):
        for scene, behind in (("hog", "tasks that were not recorded"),
                              ("preempt", r".*\(or tasks after it\)")):
            name = self.record(scene, "--no-inherit")
            row = self.times(name)
            self.assertAlmostEqual(int(row["preempted_ns"]) / self.truth(name).queued, 1,
                                   delta=0.05)
            self.assertRegex(self.verdict(name), rf"Behind: +{behind}.*\n.*--waits=all")

    def test_a_thread_that_is_joined(self):
        name = self.record("join")
        self.assertRegex(self.verdict(name),
                         rf"Woken by: +worker {self.truth(name).other} .*running sort_table ")

    def test_who_sends_a_signal_did_not_hold_the_lock(self):
        self.assertRegex(self.verdict(self.record("signal")), r"Woken by: +a signal\n")

    def test_fsync(self):
        name = self.record("fsync")
        truth = self.truth(name)
        if truth.wall - truth.queued - truth.cpu < 2_000_000:
            self.skipTest("fsync() hardly waits on this file system")
        self.check_wait(name, "disk", wakeup_seen=False)

    def test_a_slow_peer_on_loopback(self):
        for scene in "peer", "poll":
            name = self.record(scene)
            self.check_wait(name, "network")
            self.assertRegex(self.verdict(name), r"waiting for the network, in .*\n.*\n +Woken by: "
                             rf"+peer {self.truth(name).other} .*running sort_table ")

    def test_the_same_through_a_pipe(self):
        data = harness.perf("record", "--markers", "--waits=target", "-o", "-", "sh", "-c",
                            f"{self.server} mutex >/dev/null", text=False, cwd=self.dir).stdout
        out = harness.perf("report", "-i", "-", "--slowest", "1", *SLOW, input=data, text=False)
        self.assertRegex(out.stdout.decode(), r"Woken by: +batch .*running sort_table")

    def test_a_flame_graph_adds_up_to_the_length(self):
        name = self.record("mutex")
        for span, function in ("request 21", "update_account"), ("batch close", "sort_table"):
            out = harness.perf("script", "-i", self.dir / f"{name}.data", "--span", span).stdout
            samples = [(int(re.search(r"(\d+) +wall-time:", text)[1]), text)
                       for text in out.strip().split("\n\n")]
            length = int(rows(self.report(name, "--spans", "-t,"))[span]["total_ns"])
            self.assertAlmostEqual(sum(ns for ns, text in samples if function in text) / length, 1,
                                   delta=0.05)

    def test_the_report_is_of_wall_time_unless_told_otherwise(self):
        name = self.record("mutex")
        out = self.report(name, *SLOW, "--sort", "sym", "-gnone")
        self.assertRegex(out, r"(?s)event 'wall-time'.* (9\d|100)\.\d\d% .* handle_request")
        self.assertNotIn("wall-time", self.report(name, "--span", "batch*", "--no-wall-time"))

    def test_the_plain_profile_is_as_without(self):
        name = self.record("mutex")
        self.assertEqual(re.findall(r"of event '(.*)'", self.report(name)), ["cpu-clock"])
        self.assertNotRegex(harness.perf("script", "-i", self.dir / f"{name}.data").stdout,
                            "sched:|context-switches")

    def test_the_timeline(self):
        name = self.record("mutex")
        truth, argv = self.truth(name), ("timeline", "-i", self.dir / f"{name}.data")
        text = harness.perf(*argv).stdout
        self.assertRegex(text, rf"blocked: lock \(.*\) in \w+, woken by batch {truth.other}\n")
        self.assertNotIn("sched:", text)

        events = json.loads(harness.perf(*argv, "--format", "trace-json").stdout)["traceEvents"]
        wait = max((e for e in events if e["name"] == "blocked: lock"), key=lambda e: e["dur"])
        self.assertAlmostEqual(wait["dur"] * 1000 / (truth.wall - truth.queued), 1, delta=0.05)
        head, = [e for e in events if e["ph"] == "f" and e["tid"] == wait["tid"]
                 and abs(e["ts"] - wait["ts"] - wait["dur"]) < 1]
        tail, = [e for e in events if e["ph"] == "s" and e["id"] == head["id"]]
        self.assertTrue(any(e["name"] == "running" and e["tid"] == tail["tid"] != wait["tid"]
                            and e["ts"] <= tail["ts"] <= e["ts"] + e["dur"] for e in events))

        firefox = harness.perf(*argv, "--format", "firefox").stdout
        self.assertRegex(firefox, rf"blocked: lock, in \w+, woken by batch {truth.other}")

        picture = ElementTree.fromstring(harness.perf(*argv, "--format", "svg").stdout)
        self.assertLessEqual({"running", "blocked"}, {e.get("class") for e in picture.iter()})

    def test_refusals(self):
        harness.perf("record", "--markers", "-o", self.dir / "plain.data", self.server, "sleep")
        for argv, want in ((["record", "--waits=some", "true"], "'all' or 'target'"),
                           (["report", "-i", "plain.data", "--wall-time", *SLOW], "with --waits"),
                           (["script", "-i", "plain.data", "--wall-time"], "--span or --match")):
            result = harness.perf(*argv, status=None, cwd=self.dir)
            self.assertGreater(result.returncode, 0)
            self.assertIn(want, result.stderr)


@harness.lengthy
class Postgres(postgres.Case, WaitCase):
    MATCH = r"\[(?<tid>\d+)\] LOG:  duration: (?<took_ms>[\d.]+) ms  statement: (?<name>.*)"

    def test_a_row_lock_names_the_other_backend(self):
        log = self.dir / "pg.log"
        with log.open("w") as stderr:
            recorder = self.start(
                harness.PERF, "record", "-qN", "--tod", "--waits=target", "--call-graph=dwarf",
                "-F200", "-o", "pg.data", *self.server("deadlock_timeout=200ms"), stderr=stderr)
        self.wait_until("select true")
        harness.run(*self.psql(), "-c", "create table accounts as select 1 as n")

        holder = self.start(*self.psql(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        print("begin; update accounts set n = 2; select pg_backend_pid();", file=holder.stdin,
              flush=True)
        pid = int(holder.stdout.readline())
        waiter = self.start(*self.psql(), "-c", "update accounts set n = 3")
        self.wait_until("select count(*) > 0 from pg_locks where not granted")
        print("select pg_sleep(3); commit;\n\\q", file=holder.stdin, flush=True)
        self.assertEqual((waiter.wait(), holder.wait()), (0, 0))
        self.stop()
        self.assertEqual(recorder.wait(), 0)

        argv = "--log", log, "--match", self.MATCH
        self.assertRegex(self.report("pg", *argv, "--slowest", "1", "--span", "*n = 3"),
                         r"To blame: +waiting for a lock, in .*\n.*XactLockTableWait.*\n"
                         rf" +Woken by: +postgres {pid}, in span 'select pg_sleep\(3\);', itself")
        spans = rows(self.report("pg", *argv, "--spans", "-t,"))
        self.assertAlmostEqual(int(spans["select pg_sleep(3);"]["sleep_ns"]) / 3e9, 1, delta=0.05)
        self.assertNotIn("async_enter", self.report("pg", *argv, "--spans"))
        row = spans["update accounts set n = 3"]
        running, cpu, _, _ = states(row)
        self.assertAlmostEqual(int(row["lock_ns"]) / (int(row["total_ns"]) - running - cpu), 1,
                               delta=0.05)


class Guest(WaitCase):
    """All tasks are recorded."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.compile_c("wait-server", cls.dir)
        harness.guest("""
            rec() {
                name=$1; shift
                perf record -qN --markers -e cpu-clock -F 500 --waits=all -o $name.data "$@" \
                    >$name.txt
            }
            rec sleep ./wait-server sleep
            rec hog ./wait-server hog
            rec all -a ./wait-server chain

            mkdir -p /tmp/cgroup
            mount -t cgroup2 none /tmp/cgroup
            mkdir /tmp/cgroup/job
            rec cgroup -a -G job -- sh -c 'echo $$ >/tmp/cgroup/job/cgroup.procs
                                           exec ./wait-server mutex'

            # The shell that is recorded waits for a writer that is not.
            mkfifo /tmp/go /tmp/reply /tmp/ack /tmp/ctl
            sh -c 'read x </tmp/go; exec perf mark --span "request 21" -- cat /tmp/reply' &
            perf record -qN --markers --waits=all -p $! -o attached.data \
                --control fifo:/tmp/ctl,/tmp/ack &
            echo ping >/tmp/ctl; read x </tmp/ack
            echo >/tmp/go
            sh -c 'echo $$ >writer; exec 3>/tmp/reply; sleep 2; echo >&3'
            wait

            cp wait-server /tmp
            for level in 2 1; do
                echo $level >/proc/sys/kernel/perf_event_paranoid
                setpriv --reuid=65534 --regid=65534 --clear-groups perf record -N --markers \
                    --waits -o /tmp/user$level.data /tmp/wait-server sleep 2>user$level.err
                perf report -f -i /tmp/user$level.data --slowest 1 >user$level.out
            done
            for name in sleep hog all cgroup attached; do
                perf report -i $name.data --slowest 1 --span 'request 21' >$name.out
                perf report -i $name.data --spans -t, >$name.csv
            done""", cwd=cls.dir)

    def verdict(self, name):
        return (self.dir / f"{name}.out").read_text().split("Select:")[0]

    def times(self, name):
        return rows((self.dir / f"{name}.csv").read_text())["request 21"]

    def test_a_sleep_while_an_innocent_thread_computes(self):
        self.assertAlmostEqual(int(self.times("sleep")["sleep_ns"]) / 200_000_000, 1, delta=0.05)
        self.assertRegex(self.verdict("sleep"), r"sleep or timeout.*\n.*\n +Woken by: +a timer\n")

    def test_a_cpu_hog(self):
        truth = self.truth("hog")
        queued = truth.wall - truth.cpu - 10_000_000
        self.assertAlmostEqual(int(self.times("hog")["preempted_ns"]) / queued, 1, delta=0.05)
        self.assertRegex(self.verdict("hog"),
                         rf"waiting for a CPU: .*\n +Behind: +hog {truth.other} ")

    def test_system_wide_and_in_a_cgroup(self):
        for name, kind in ("all", "pipe"), ("cgroup", "lock"):
            truth, row = self.truth(name), self.times(name)
            waited = int(row[f"{kind}_ns"]) + int(row["preempted_ns"])
            self.assertAlmostEqual(waited / (truth.wall - truth.cpu), 1, delta=0.05)
            self.assertRegex(self.verdict(name), r"oken by:? +batch .*running sort_table")

    def test_a_waker_that_was_not_recorded(self):
        writer = (self.dir / "writer").read_text().strip()
        self.assertRegex(self.verdict("attached"),
                         rf"(?s)pipe or child.*Woken by: +sh {writer}\b.*record with -a")

    def test_without_privilege(self):
        for level, missing, known in ((2, "not where or for whom", "blocked, asleep"),
                                      (1, "who ends a wait", "in handle_request")):
            err = (self.dir / f"user{level}.err").read_text()
            self.assertEqual((err.count(missing), err.count("Run as root")), (1, 1))
            self.assertIn(known, self.verdict(f"user{level}"))

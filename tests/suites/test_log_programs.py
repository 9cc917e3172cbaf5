# SPDX-License-Identifier: GPL-2.0
"""The recipes of docs/programs.md on real programs, and logs from pid namespaces."""
import contextlib
import os
import re
import shutil
import signal
import subprocess
import unittest
from datetime import datetime, timedelta
from pathlib import Path

import harness
import postgres
from harness import perf
from test_span_events import needs_uprobes, wait_for
from test_spans import rows

RECORD = ("record", "-qN", "-e", "cpu-clock", "-F", "1000", "--tod", "-g", "--switch-events",
          "-o", "perf.data")
CONTAINER = "unshare", "--pid", "--fork", "--kill-child"
MATCH = "--match", r"tid=(?<tid>\d+) req=(?<name>\S+) took=(?<took>\S+)"


def needs(*programs):
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"needs {program}")


@contextlib.contextmanager
def attached(directory, *argv):
    """perf record runs for as long as the block does."""
    control, ack = os.pipe(), os.pipe()
    recorder = subprocess.Popen(
        [str(word) for word in (harness.PERF, *RECORD, f"--control=fd:{control[0]},{ack[1]}",
                                *argv)],
        cwd=directory, pass_fds=(control[0], ack[1]), env=harness.environment())
    os.close(ack[1])
    try:
        os.write(control[1], b"ping\n")
        assert os.read(ack[0], 5), "perf record did not start"
        yield
    finally:
        recorder.send_signal(signal.SIGINT)
        recorder.wait()
        for fd in (*control, ack[0]):
            os.close(fd)


class Reports:
    def report(self, *argv, **options):
        return perf("report", "--stdio", *argv, cwd=self.dir, **options)

    def blamed(self, *argv, **options):
        """The function with the most extra time in the slowest span, and that span's name"""
        out = self.report("--slowest", "1", *argv, **options).stdout
        found = re.search(r"^ +(?:To blame|And): +(.*?) \([^ ]*\): .* more than", out, re.M)
        self.assertTrue(found, out)
        return found[1], re.search(r"^1\. (.*)", out, re.M)[1]


@harness.lengthy
class Postgres(Reports, postgres.Case):
    SLOW = "select sum(hashtextextended(t, i)) from repeat('x', 999999) t, generate_series(1,900) i"
    GUILTY = "hash_bytes_extended", SLOW

    def queries(self):
        """Another backend is busy meanwhile."""
        self.wait_until("select true")
        other = self.start(*self.psql(), "-c", "set log_min_duration_statement = -1", "-c",
                           "select count(md5(i::text)) from generate_series(1, 200000) i",
                           stdout=subprocess.DEVNULL)
        harness.run(*self.psql(), status=None,
                    input="select 1;\n" * 12 + f"select 1/0;\n{self.SLOW}\\g\n")
        other.wait()

    def record(self, *wrapper):
        with (self.dir / "pg.log").open("w") as log:
            recorder = self.start(harness.PERF, *RECORD, *wrapper, *self.server(), stderr=log)
        self.queries()
        self.stop()
        self.assertEqual(recorder.wait(), 0)

    def test_from_its_probes(self):
        needs_uprobes()
        server = self.start(*self.server(), stderr=subprocess.DEVNULL)
        self.wait_until("select true")
        with attached(self.dir, "-p", server.pid, "--span-events",
                      "query__start,query__done,name=arg1"):
            self.queries()
        self.assertEqual(self.blamed("--span", "select [s1]*"), self.GUILTY)
        self.assertEqual(rows(self.report("--spans", "-t,").stdout)["select 1;"]["count"], "12")

    def test_from_its_log(self):
        self.record()
        self.assertEqual(self.blamed("--log", "pg.log"), self.GUILTY)
        self.assertIn("pg.log: read as PostgreSQL's durations",
                      perf("script", "--log", "pg.log", cwd=self.dir).stderr)
        self.assertIn(self.GUILTY[0], perf("timeline", "-i", "perf.data", "--log", "pg.log",
                                           "--span", "select sum*", cwd=self.dir).stdout)

    def test_from_its_log_in_a_pid_namespace(self):
        self.record(*CONTAINER)
        self.assertIn(" [1] LOG:", (self.dir / "pg.log").read_text())
        self.assertEqual(self.blamed("--log", "pg.log"), self.GUILTY)


@harness.lengthy
class Containers(Reports, harness.Case):
    @classmethod
    def setUpClass(cls):
        if harness.run(*CONTAINER, "true", status=None).returncode:
            raise unittest.SkipTest("cannot make a pid namespace")
        super().setUpClass()
        harness.compile_c("log-worker", cls.dir)

    def test_stamp_at_the_start(self):
        perf(*RECORD, "./log-worker", "a", "a.log", cwd=self.dir)
        self.assertEqual(self.blamed("--log", "a.log,stamp=start", *MATCH), ("guilty_a", "r-7"))
        self.assertEqual(self.blamed("--log", "a.log", *MATCH), ("innocent", "r-7"))

    def test_one_that_was_there_before(self):
        with subprocess.Popen([*CONTAINER, "./log-worker", "a", "a.log", "wait"], cwd=self.dir,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as outer:
            outer.stdout.readline()
            pid = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
            with attached(self.dir, "-p", pid):
                outer.communicate(b"\n")
        self.assertIn("pid=1 tid=2 ", (self.dir / "a.log").read_text())
        self.assertEqual(self.blamed("--log", "a.log,stamp=start", *MATCH), ("guilty_a", "r-7"))
        out = self.report("--log", "a.log,stamp=start", "--slowest", "1", "--match",
                          r"pid=(?<pid>\d+).* took=(?<took>\S+)").stdout
        self.assertIn(f"--pid {pid}\n", out)
        self.assertIn("guilty_a", harness.run(harness.STOCK_PERF, "script", cwd=self.dir).stdout)

    def test_timeline(self):
        perf(*RECORD, *CONTAINER, "./log-worker", "a", "a.log", cwd=self.dir)
        out = perf("timeline", "-i", "perf.data", "--log", "a.log,stamp=start", *MATCH,
                   "--span", "r-7", cwd=self.dir).stdout
        self.assertRegex(out, r"samples.*guilty_a")

    def test_pipe(self):
        data = perf(*RECORD, "-o", "-", *CONTAINER, "./log-worker", "b", "b.log", cwd=self.dir,
                    text=False).stdout
        out = self.report("-i", "-", "--log", "b.log,stamp=start", *MATCH, "--slowest", "1",
                          input=data, text=False).stdout
        self.assertIn(b"guilty_b (log-worker):", out)

    def test_two_in_turn_are_told_apart(self):
        run = " ".join(CONTAINER) + " ./log-worker"
        perf(*RECORD, "sh", "-c", f"{run} a a.log; {run} b b.log", cwd=self.dir)
        for which in "ab":
            self.assertEqual(self.blamed("--log", f"{which}.log,stamp=start", *MATCH)[0],
                             f"guilty_{which}")

    def test_two_at_once_are_asked_about(self):
        with contextlib.ExitStack() as stack:
            outers, pids = [], []
            for which in "ab":
                outers.append(stack.enter_context(subprocess.Popen(
                    [*CONTAINER, "./log-worker", which, f"{which}.log", "wait"], cwd=self.dir,
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE)))
                outers[-1].stdout.readline()
                pid = outers[-1].pid
                pids.append(Path(f"/proc/{pid}/task/{pid}/children").read_text().strip())
            with attached(self.dir, "-p", ",".join(pids)):
                outers[0].communicate(b"\n")
                outers[1].communicate(b"\n")

        # The second was there throughout the first one's log, but its thread was not.
        self.assertEqual(self.blamed("--log", "a.log,stamp=start", *MATCH)[0], "guilty_a")
        by_pid = "--slowest", "1", "--match", r"pid=(?<pid>\d+).* took=(?<took>\S+)"
        asked = self.report("--log", "a.log,stamp=start", *by_pid, status=234)
        self.assertIn("fit tasks in 2 pid namespaces", asked.stderr)
        self.assertEqual(sorted(re.findall(r"container=(\d+)", asked.stderr)), sorted(pids))
        for pid in pids:
            self.assertIn(f"--pid {pid}\n", self.report(
                "--log", f"a.log,stamp=start,container={pid}", *by_pid).stdout)
        self.assertIn("no process 1 in a container",
                      self.report("--log", "a.log,container=1", *by_pid, status=234).stderr)


@harness.lengthy
class Recipes(Reports, harness.Case):
    def test_nginx(self):
        needs("nginx", "curl")
        needs_uprobes()
        log_format = re.search(r"^log_format .*;", (harness.TOP / "docs/programs.md").read_text(),
                               re.M)[0]
        (self.dir / "small").write_text("hello\n")
        (self.dir / "big").write_text(os.urandom(3 << 20).hex())
        # limit_rate makes the request last several turns of the event loop.
        paths = "".join(f"{kind}_temp_path tmp; " for kind in
                        ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.dir / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ {log_format} access_log access.log timed; {paths} gzip on; gzip_types *;
                    server {{ listen unix:socket; root .; limit_rate 2m; }} }}""")
        with subprocess.Popen(["nginx", "-p", self.dir, "-c", "nginx.conf", "-e", "error.log"],
                              cwd=self.dir) as server:
            try:
                wait_for((self.dir / "nginx.pid").exists, "nginx")
                with attached(self.dir, "-p", server.pid,
                              "--span-events", "ngx_http_process_request"):
                    for path in ["small"] * 12 + ["big?rt=9.999", "small"]:
                        harness.run("curl", "-sf", "--noproxy", "*", "--unix-socket", "socket",
                                    "--compressed", "-o", "/dev/null", f"http://test/{path}",
                                    cwd=self.dir)
            finally:
                server.terminate()
        out = self.report("--log", "access.log", "--slowest", "1", "--span", "GET /big").stdout
        self.assertRegex(out, r"(?s)1\. GET /big\n.*(To blame|And): .*\(libz\.so")
        self.assertIn(f"--pid {server.pid}\n", out)
        table = rows(self.report("--spans", "-t,").stdout)
        self.assertEqual(table["ngx_http_process_request"]["count"], "14")

    def test_mariadb(self):
        """Releases differ in which end of a query they stamp."""
        needs("mariadbd", "mariadb")
        options = "--no-defaults", f"--socket={self.dir}/mariadb"
        (self.dir / "db").mkdir()
        with subprocess.Popen(
                ["mariadbd", *options, f"--datadir={self.dir}/db", f"--user={os.geteuid()}",
                 "--skip-networking", "--skip-grant-tables", "--skip-innodb",
                 "--default-storage-engine=Aria", "--slow-query-log", "--long-query-time=1",
                 "--slow-query-log-file=slow.log"], stderr=subprocess.DEVNULL,
                env=harness.environment()) as server:
            try:
                wait_for((self.dir / "mariadb").exists, "MariaDB")
                with attached(self.dir, "-p", server.pid):
                    began = harness.run("mariadb", *options, "-Ne", "select now(6), sleep(2.1)")
            finally:
                server.terminate()
        out = self.report("--log", "db/slow.log", "--slowest", "1").stdout
        times = [datetime.fromisoformat(text) for text in
                 (re.search(r"Began: +(.*)", out)[1], began.stdout.split("\t")[0])]
        self.assertLess(abs(times[0] - times[1]), timedelta(seconds=1))

    def test_jvm(self):
        needs("java", "javac")
        harness.run("javac", "-d", self.dir, harness.PROGRAMS / "Shop.java")
        out = perf(*RECORD, "java", "-XX:+UseSerialGC", "-Xms256m", "-Xlog:gc:gc.log:time,tags",
                   "-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions",
                   "-XX:+DumpPerfMapAtExit", "Shop", cwd=self.dir).stdout
        (self.dir / "app.log").write_text(out)

        result = self.report("--log", "gc.log", "--slowest", "1", "--span", "Pause Full*")
        pid = re.search(r"--pid (\d+)", result.stdout)[1]
        self.addCleanup(os.unlink, f"/tmp/perf-{pid}.map")
        self.assertIn("read as the JVM's pauses", result.stderr)
        self.assertRegex(result.stdout, r"(?s)1\. Pause Full \(System\.gc\(\)\)\n.*\(libjvm\.so\)")

        order = ("--log", "app.log", "--span", "order 9", "--match",
                 r"\[(?<comm>.*?)\] (?<name>.*) took (?<took>\S+)")
        self.assertIn("Shop.guilty", self.report(*order, "--slowest", "1").stdout)
        out = self.report(*order, "--sort", "comm", "-g", "none", "--no-children", "-q").stdout
        self.assertEqual(out.split(), ["100.00%", "shop-worker-num"])

    def test_opentelemetry(self):
        needs("node", "npm")
        packages = harness.node_packages("otel") / "node_modules"
        trace = perf(*RECORD, "node", "--perf-basic-prof", "--no-turbo-inlining",
                     harness.TOP / "tests/otel/shop.js", "traces.json", cwd=self.dir,
                     env={"NODE_PATH": str(packages)}).stdout.strip()
        pid = re.search(r'"process.pid","value":{"intValue":"?(\d+)',
                        (self.dir / "traces.json").read_text())[1]
        self.addCleanup(os.unlink, f"/tmp/perf-{pid}.map")

        out = self.report("--log", "traces.json", "--slowest", "2", "--span", trace).stdout
        self.assertEqual(sorted(re.findall(r"^\d\. (.*)", out, re.M)), ["GET /cart", "price"])
        self.assertEqual(len(re.findall(r"(?:To blame|And): .*guilty", out)), 2, out)
        self.assertRegex(out, rf"Trace: +{trace}\n")
        self.assertIn(f"--tid {pid}\n", out)

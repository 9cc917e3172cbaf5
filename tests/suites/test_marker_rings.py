# SPDX-License-Identifier: GPL-2.0
"""Markers through shared memory, on this machine's own kernel, patched or not."""
import contextlib
import csv
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BUILD, PERF, PROGRAMS, TOP, Case, compile_c, environment, lengthy, perf, run
from test_markers import counted, each_call, example

PYTHON = {"PYTHONPATH": str(BUILD / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
RECORD = ["record", "-N", "-B", "--no-bpf-event", "--markers", "-o", "perf.data"]
# The recorder gets no turn while this runs.
STOPPED = "kill -STOP $PPID; {}; kill -CONT $PPID"


class Rings(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.writer = compile_c("marker_writer", cls.dir)

    def record(self, script, *options, env=None, status=0, warns=False):
        result = perf(*RECORD, *(options or ["-e", "dummy:u"]), "--", "sh", "-ec", script,
                      cwd=self.dir, env={"W": str(self.writer), **(env or {})}, status=status)
        if not warns:
            self.assertNotRegex(result.stderr, "Lost|missing")
        return result

    def lines(self, fields, *options, name="perf.data"):
        result = perf("script", "-i", name, "-F", fields, *options, cwd=self.dir)
        self.assertNotIn("out of order", result.stderr)
        return result.stdout.split("\n")[:-1]

    def markers(self, name="perf.data"):
        return self.lines("marker", name=name)

    def by_thread(self):
        return [tuple(line.split(None, 1)) for line in self.lines("tid,marker")]

    def without_pids(self):
        return [re.sub(r"^(.)\|\d+", r"\1|", text) for text in self.markers()]

    def unshare(self, options):
        """The command, or a skip."""
        command = f"unshare {'' if os.geteuid() == 0 else '--map-root-user'} {options}"
        if run("sh", "-c", f"{command} true", status=None).returncode:
            self.skipTest(f"'{command}' is not allowed here")
        return command

    def start(self, *argv, **popen):
        process = subprocess.Popen([str(word) for word in argv], cwd=self.dir, env=environment(),
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                                   **popen)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def ask(self, process, line=""):
        print(line, file=process.stdin, flush=True)
        return process.stdout.readline().strip("\0\n")

    @contextlib.contextmanager
    def attached(self, *options, name="perf.data"):
        """A recorder that has started, and that takes --control commands from ask()."""
        recorder = self.start(PERF, *RECORD, "-q", "-e", "dummy:u", "-o", name,
                              "--control", "fd:0,1", *options)
        self.assertEqual(self.ask(recorder, "ping"), "ack")
        yield recorder
        self.ask(recorder, "stop")
        self.assertIn(recorder.wait(), (0, -signal.SIGTERM))


class Launched(Rings):
    def test_each_call(self):
        pid, enabled = self.record("$W each").stdout.split()
        self.assertEqual((enabled, self.markers()), ("1", each_call(pid)))
        self.assertEqual(set(map(str.strip, self.lines("pid,tid"))), {f"{pid}/{pid}"})

    def test_32_bits_and_static(self):
        (self.dir / "other").mkdir()
        for flags in ["-static"], ["-m32"], ["-m32", "-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64"]:
            with self.subTest(flags):
                if "-m32" in flags and os.uname().machine != "x86_64":
                    self.skipTest("-m32 is for x86-64")
                writer = compile_c("marker_writer", self.dir / "other", "-O0", *flags,
                                   "-idirafter", "/usr/include/x86_64-linux-gnu")
                pid, _ = self.record(f"{writer} each").stdout.split()
                self.assertEqual(self.markers(), each_call(pid))

    def test_thread_sanitizer_finds_no_race(self):
        if not shutil.which("clang") or run("setarch", "-R", "true", status=None).returncode:
            self.skipTest("needs clang, and addresses that are not random")
        (self.dir / "tsan").mkdir()
        writer = compile_c("marker_writer", self.dir / "tsan", "-O0", "-fsanitize=thread",
                           cc="clang")
        self.assertNotIn("Sanitizer", self.record(f"setarch -R {writer} detached").stderr)
        self.assertTrue(self.markers())

    def test_no_system_call(self):
        self.assertEqual(self.record("$W syscalls").stdout, "0\n")

    def test_long_text_is_cut_visibly(self):
        self.record("$W long")
        self.assertEqual([len(text) for text in self.markers()], [4095] * 6)
        self.assertEqual([re.sub("x+", "x", text) for text in self.without_pids()],
                         ["x", "x", "B||x...", "C||x...|42", "x...", "x..."])

    def test_an_end_names_its_begin_or_nothing(self):
        self.record("$W nested 18")
        self.assertEqual(self.without_pids()[18:],
                         ["E||#18", *(f"E||#{n}/18" for n in range(17, 2, -1)), "E", "E", "E"])

    def test_descendants_that_ended_before_the_recorder_looked(self):
        self.record(STOPPED.format("$W count 1; env -i $W count 2; (setsid $W count 3 &) | cat"))
        self.assertEqual(self.markers(), counted(1) + counted(2) + counted(3))

    def test_no_inherit(self):
        self.record("$W count 5; exec $W count 2", "-e", "dummy:u", "--no-inherit")
        self.assertEqual(self.markers(), counted(2))

    def test_a_bystander_is_not_recorded(self):
        server = self.start(self.writer, "serve")
        with self.attached("--", "sleep", "60"):
            self.ask(server)
        self.assertEqual((self.markers(), self.ask(server)), ([], "0"))

    def test_fork_and_exec(self):
        self.record("$W exec")
        tids, texts = zip(*self.by_thread())
        self.assertEqual(texts, ("parent", "child", "0", "parent"))
        self.assertEqual([tid == tids[0] for tid in tids], [True, False, False, True])

    def test_a_bare_clone(self):
        self.record("$W fork")
        self.assertEqual([text.replace(tid, "me") for tid, text in self.by_thread()],
                         ["B|me|parent", "B|me|child", "B|me|parent"])

    def test_in_a_signal_handler(self):
        written, handled = map(int, self.record("$W signals").stdout.split())
        texts = self.without_pids()
        self.assertEqual(texts.count("handler"), handled)
        self.assertEqual([text for text in texts if text != "handler"],
                         [f"C||main|{i}" for i in range(written)])

    def test_threads_that_race_to_be_first(self):
        self.record("$W threads 5000")
        threads = {}
        for tid, text in self.by_thread():
            threads.setdefault(tid, []).append(text)
        self.assertEqual(list(threads.values()), [counted(5000)] * 4)

    def test_ten_thousand_short_threads(self):
        self.record("$W short 10000")
        markers = self.by_thread()
        self.assertEqual((len(markers), [pair for pair in markers if pair[0] != pair[1]]),
                         (10000, []))

    def test_threads_that_stay_do_not_hide_the_rings_of_those_that_ended(self):
        self.assertLess(int(self.record("$W pool 4000").stdout), 80)
        self.assertEqual(len(self.markers()), 4040)

    def test_more_threads_than_rings(self):
        result = self.record(STOPPED.format("$W crowd 4100"), warns=True)
        self.assertNotIn("missing", result.stderr)
        self.assertEqual(re.findall(r"Lost (\d+) markers.*: (.*?)\.", result.stderr),
                         [("36", "it could not map memory for a thread")])
        self.assertEqual(len(self.lines("tid")), 3 * 4088)

    def test_a_backlog_in_many_rings_is_read_to_the_end(self):
        self.record(STOPPED.format("$W backlog"))
        self.assertEqual(len(self.lines("tid")), 2000 * 16)

    def test_a_plugin_with_thread_local_data_is_loaded_again_and_again(self):
        (self.dir / "plugin.c").write_text("""#include <perf/perf_marker.h>
            __thread char large[100000];
            int plugin(int i) { return perf_markerf("%d", large[i] + i); }""")
        run("gcc", "-shared", "-fPIC", "-I", TOP / "tools/perf/include", "plugin.c", "-o",
            "plugin.so", cwd=self.dir)
        run(self.writer, "reload", self.dir / "plugin.so")
        self.record("$W reload ./plugin.so")
        self.assertEqual(self.markers(), counted(20))

    def test_a_writer_comes_to_no_harm_from_what_it_shares(self):
        self.assertEqual(self.record("$W spoiled && echo well", warns=True).stdout, "well\n")

    def test_descriptors_that_are_closed_or_reused(self):
        self.record("$W descriptors own-file; $W closing; $W shortage")
        self.assertEqual([re.sub(r"\d+", "N", text) for text in self.markers()],
                         ["first", "closed", "reused", "no stdio", "before", *"NNNN", "after",
                          "after"])
        self.assertEqual((self.dir / "own-file").read_text(), "mine")

    def test_a_crash_keeps_the_last(self):
        self.record(STOPPED.format("$W crash 3000 || true"))
        self.assertEqual(self.markers(), counted(3000))

    def check_times(self, printed, offset_ns=0, error_ns=0):
        bounds = [int(word) - offset_ns for word in printed.split()]
        times = [int(re.sub(r"\D", "", line)) for line in self.lines("time", "--ns")]
        self.assertEqual(len(times), 50)
        for before, stamp, after in zip(bounds, times, bounds[1:]):
            self.assertTrue(before - error_ns <= stamp <= after + error_ns, (before, stamp, after))

    def test_times_are_exact(self):
        self.check_times(self.record(f"$W timed {time.CLOCK_MONOTONIC}").stdout)

    def test_another_clock(self):
        result = self.record(f"$W timed {time.CLOCK_REALTIME}", "-e", "dummy:u", "-k", "realtime")
        self.check_times(result.stdout, error_ns=100000)

    def test_a_time_namespace(self):
        unshare = self.unshare("--time --monotonic 5000 --fork")
        result = self.record(STOPPED.format(f"{unshare} $W timed {time.CLOCK_MONOTONIC}"))
        self.check_times(result.stdout, offset_ns=5000 * 10**9)

    def test_a_pid_namespace_whose_threads_are_gone(self):
        self.record(STOPPED.format(self.unshare("--pid --fork") + " $W short 40"))
        events = "\n".join(self.lines("tid", "--show-task-events"))
        forked = re.findall(r"FORK\((\d+):(\d+)\)", events)
        threads = [tid for pid, tid in forked if pid != tid]
        self.assertEqual(len(threads), 40)
        self.assertEqual(sorted(self.by_thread(), key=lambda pair: int(pair[1])),
                         [(tid, str(n)) for n, tid in enumerate(threads, 2)])

    def test_one_of_those_that_named_itself_afterwards(self):
        self.record(STOPPED.format(self.unshare("--pid --fork") + " $W renamed"))
        self.assertEqual(self.markers(), ["2"])

    def test_a_sandbox_that_hides_one_socket_or_the_other(self):
        self.record(f"{self.unshare('--net')} $W count 1; "
                    f"{self.unshare('--mount')} sh -ec 'mount -t tmpfs none /dev; $W count 2'")
        self.assertEqual(self.markers(), counted(1) + counted(2))

    def test_one_that_hides_both_is_found_and_named(self):
        result = self.record(self.unshare("--mount --net") + """ sh -ec '
            mount -t tmpfs none /dev
            while echo; do sleep 0.05; done | $W serve | grep -m2 1'""", warns=True)
        self.assertIn("main thread", self.markers())
        self.assertRegex(result.stderr, r"process \d+ \(marker_writer\) may be missing: it cannot"
                                        r" reach perf's socket")

    def test_one_that_may_not_make_sockets_is_found_and_named(self):
        self.assertIn("cannot reach perf's socket", self.record("$W no-sockets", warns=True).stderr)
        self.assertEqual(self.markers(), ["found"])

    def test_two_recorders(self):
        self.record(f"{PERF} {' '.join(RECORD)} -e dummy:u -o inner.data $W count 50000")
        self.assertEqual((self.markers(), self.markers("inner.data")), (counted(50000),) * 2)

    def test_overwrite_keeps_only_the_last(self):
        self.record("$W count 50000", "-e", "dummy:u", "--overwrite", "-m", "16")
        texts = self.markers()
        self.assertTrue(100 < len(texts) < 20000, len(texts))
        self.assertEqual(texts, counted(50000)[-len(texts):])

    def test_a_flood_is_counted_and_costs_nobody_else(self):
        result = self.record(STOPPED.format("$W count 9; $W flood 20000; $W count 9"), warns=True)
        (lost, pid), = re.findall(r"Lost (\d+) markers of process (\d+) \(marker_writer\)",
                                  result.stderr)
        words = [text.split()[0] for text in self.markers()]
        self.assertEqual(words.count("flood") + int(lost), 20000)
        self.assertEqual([word for word in words if word != "flood"],
                         counted(9) + ["quiet"] * 1000 + counted(9))
        losses = [line.split() for line in self.lines("tid", "--show-lost-events")
                  if "LOST" in line]
        self.assertEqual(losses, [[pid, "PERF_RECORD_LOST", "lost", lost]])

    def test_a_report_advises_no_larger_buffer_for_a_flood(self):
        result = self.record(f"{PERF} mark --span one true; " + STOPPED.format("$W flood 20000"),
                             warns=True)
        notes = perf("report", "--spans", cwd=self.dir).stdout
        self.assertIn(f"Lost markers: {re.search('Lost ([0-9]+)', result.stderr)[1]} ", notes)
        self.assertNotIn(" -m", notes)

    def test_a_thread_without_a_ring_is_counted(self):
        self.assertRegex(self.record("$W no-room", warns=True).stderr,
                         r"Lost 3 markers of process \d+.*could not map memory.*ulimit")

    def test_a_writer_that_scribbles(self):
        scribbler = compile_c("marker_scribbler", self.dir)
        result = self.record(f"echo $$; {scribbler} 1 & {scribbler} 2 & $W count 500; wait",
                             warns=True)
        self.assertIn("its shared memory is damaged", result.stderr)
        self.assertIn("no such thread", result.stderr)
        by_name = perf("script", "-F", "comm,tid,marker", cwd=self.dir).stdout
        self.assertEqual(re.findall(r"(?m)^ *marker_writer +\d+ (.*)", by_name), counted(500))
        self.assertNotRegex(by_name, rf"(?m)^ *\S+ +{result.stdout.strip()} |forged")


class Attached(Rings):
    BOTH = ["main thread", "second thread"]

    def server(self, *prefix):
        server = self.start(*prefix, self.writer, "serve")
        self.ask(server)
        return server

    def test_a_running_program_twice(self):
        server = self.server()
        for times in 1, 2:
            with self.attached("-p", server.pid):
                self.assertEqual([self.ask(server) for _ in range(times)], ["1"] * times)
            self.assertEqual(self.markers(), self.BOTH * times)

    def test_one_that_has_yet_to_write(self):
        server = self.start(self.writer, "serve")
        with self.attached("-p", server.pid):
            self.ask(server)
        self.assertEqual(self.markers(), self.BOTH)

    def test_one_thread(self):
        server = self.server()
        with self.attached("-t", server.pid):
            self.ask(server)
        self.assertEqual(self.markers(), ["main thread"])

    def test_a_container(self):
        command = self.unshare("--pid --time --boottime 9 --monotonic 9 --net --mount --kill-child")
        server = self.server(*command.split(), "sh", "-ec", 'mount -t tmpfs none /dev; exec "$@"',
                             "sh")
        pid = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().strip()
        with self.attached("-p", pid):
            self.ask(server)
        tids = sorted(os.listdir(f"/proc/{pid}/task"), key=lambda tid: tid != pid)
        self.assertEqual(self.by_thread(), list(zip(tids, self.BOTH)))

    def test_recorders_that_come_and_go(self):
        server = self.server()
        with self.attached("-p", server.pid):
            self.ask(server)
            with self.attached("-p", server.pid, name="inner.data"):
                self.ask(server)
            self.ask(server)
        self.assertEqual((self.markers(), self.markers("inner.data")), (self.BOTH * 3, self.BOTH))

    def test_a_pause(self):
        server = self.server()
        with self.attached("-p", server.pid) as recorder:
            for command in "ping", "disable", "ping", "enable":
                self.assertEqual(self.ask(recorder, command), "ack")
                self.ask(server)
        self.assertEqual(self.markers(), self.BOTH * 2)

    def test_without_privilege(self):
        """The others run as whoever runs the tests."""
        if os.geteuid():
            self.skipTest("all of these tests have run without privilege")
        with tempfile.TemporaryDirectory() as directory:
            os.chmod(directory, 0o777)
            for program in PERF, self.writer:
                shutil.copy(program, directory)
            record = f"./{PERF.name} {' '.join(RECORD)} -e dummy:u"
            result = run("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "sh", "-ec",
                         f"""{record} ./marker_writer count 3; mv perf.data launched.data
                         mkfifo ask answer
                         ./marker_writer serve <ask >answer &
                         exec 3>ask 4<answer
                         echo >&3; read -r _ <&4
                         {record} -p $! sh -c 'echo >&3; read -r _ <&4'""",
                         cwd=directory, status=None)
            if "perf_event_paranoid" in result.stderr and result.returncode:
                self.skipTest("perf_event_paranoid lets only root record")
            for name, wanted in ("launched", counted(3)), ("perf", self.BOTH):
                path = f"{directory}/{name}.data"
                self.assertEqual(self.lines("marker", "-f", name=path), wanted)

    def test_a_writer_outlives_a_killed_recorder(self):
        recorder = self.start(PERF, *RECORD, "-e", "dummy:u", self.writer, "outlive")
        self.assertEqual(recorder.stdout.readline(), "1\n")
        recorder.kill()
        self.assertEqual(recorder.communicate(timeout=60)[0], "disabled\n")


@lengthy
class Languages(Rings):
    def check_overlap(self, mode):
        result = self.record(f"{sys.executable} {PROGRAMS}/marker_overlap.py {mode}",
                             "-e", "cpu-clock:u", "-F", "999", "--switch-events", env=PYTHON)
        table = perf("report", "--spans", "-t,", cwd=self.dir).stdout
        rows = {row["span"]: row for row in csv.DictReader(table.splitlines())}
        self.assertEqual(set(rows), {"computes", "waits"})
        for name, least, most in map(str.split, result.stdout.splitlines()):
            self.assertTrue(int(least) <= int(rows[name]["total_ns"]) <= int(most), rows[name])
            code = "".join(self.lines("ip,dso,sym", "--span", name))
            self.assertEqual(bool(re.search("libz|deflate", code)), name == "computes")

    def test_overlap_under_asyncio(self):
        self.check_overlap("asyncio")

    def test_overlap_in_threads(self):
        self.check_overlap("threads")

    def test_python_generators_errors_and_odd_text(self):
        (self.dir / "odd.py").write_text("""if True:
            import perf_marker
            @perf_marker.span("generator")
            def generator():
                yield
            first, second = generator(), generator()
            next(first), next(second), list(first), list(second)
            shared = perf_marker.span("a\\0\\udc80")
            try:
                with shared, shared:
                    raise KeyError
            except KeyError:
                perf_marker.counter("half", 0.5)
            """)
        self.record(f"{sys.executable} odd.py", env=PYTHON)
        first = 0x7065 << 48
        self.assertEqual(self.without_pids(), [
            *(f"{kind}||generator|{first + int(n)}" if n != "-" else "Y|"
              for kind, n in zip("SAYSAYAFAF", "00-11-0011")),
            r"B||a\0\udc80", r"B||a\0\udc80", "E||#2", "E||#1/2", "C||half|0.5"])

    def test_python_work_goes_to_the_span_that_it_is_for(self):
        (self.dir / "turns.py").write_text("""if True:
            import asyncio, perf_marker, time
            def burn():
                end = time.thread_time() + 0.1
                while time.thread_time() < end:
                    pass
            @perf_marker.span("generator")
            def generator():
                try:
                    assert (yield 1) == 2
                    yield 3
                except KeyError:
                    return 4
            @perf_marker.span("hands over")
            async def main():
                await asyncio.to_thread(burn)
            perf_marker.async_begin("consumer", 1), perf_marker.async_enter("consumer", 1)
            steps = generator()
            assert next(steps) == 1 and steps.send(2) == 3
            burn()
            try:
                steps.throw(KeyError)
            except StopIteration as stop:
                perf_marker.async_end("consumer", stop.value - 3)
            asyncio.run(main())
            """)
        self.record(f"{sys.executable} turns.py", "--switch-events", env=PYTHON)
        table = perf("report", "--spans", "-t,", cwd=self.dir).stdout
        self.assertEqual({row["span"]: int(row["running_ns"]) > 80e6
                          for row in csv.DictReader(table.splitlines())},
                         {"generator": False, "consumer": True, "hands over": True})

    def test_the_manuals_c_and_python(self):
        (self.dir / "example.c").write_text(example("c"))
        (self.dir / "example.py").write_text(example("python"))
        run("gcc", "-std=c99", "-I", TOP / "tools/perf/include", "example.c", cwd=self.dir)
        self.record("./a.out")
        self.assertEqual(self.without_pids(), ["B||request", "user 42", "C||queue|3", "E||#1"])
        self.record(f"{sys.executable} example.py", env=PYTHON)
        table = perf("report", "--spans", "-t,", cwd=self.dir).stdout
        self.assertEqual({row["span"]: row["count"] for row in csv.DictReader(table.splitlines())},
                         {"request": "2", "query": "2"})

    def test_an_installation_with_the_manuals_rust(self):
        prefix = self.dir / "prefix"
        run("make", "-s", "-C", TOP / "tools/perf/libperf_marker", f"O={BUILD}", f"prefix={prefix}",
            "install", env={"MAKEFLAGS": ""})
        (module,) = prefix.glob("lib/python3*/*-packages")
        self.record(f"{sys.executable} -c 'import perf_marker; perf_marker.mark(\"here\")'",
                    env={"PYTHONPATH": str(module)})
        self.assertEqual(self.markers(), ["here"])

        if not shutil.which("rustc"):
            self.skipTest("rustc is not installed")
        (self.dir / "example.rs").write_text(example("rust"))
        run("sh", "-ec", "rustc example.rs $(pkg-config --libs perf_marker)", cwd=self.dir,
            env={"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"), "HOME": str(Path.home())})
        self.record("./example", env={"LD_LIBRARY_PATH": str(prefix / "lib")})
        self.assertEqual(self.without_pids(), ["B||request", "E||#1"])

# SPDX-License-Identifier: GPL-2.0
"""Writing markers, and their delivery to recorders, on the booted kernel."""
import os
import pty
import re
import select
import subprocess
import time

import harness
from harness import PERF, TOP, Case, compile_c, environment, guest, perf, run

# rec NAME ARG...: perf record into NAME.data, keeping its output and its exit status.
PRELUDE = r"""
rec() {
    name=$1 status=0
    shift
    perf record -N -B --no-bpf-event -o $name.data "$@" >$name.out 2>$name.err || status=$?
    echo $status >$name.status
}
"""

HOSTILE = {
    r"größe 要求\n": "größe 要求",
    r"two\nlines\r\n": r"two\nlines",
    r"\033[2J\033]0;title\007": r"\x1b[2J\x1b]0;title\x07",
    r"\377\302\233\342\200\256": r"\xff\u009b\u202e",
    r"100%% %%s%%n\t|": r"100% %s%n\t|",
}


def example(language):
    """The one block of code in this language in the manual."""
    manual = (TOP / "docs/markers.md").read_text()
    (code,) = re.findall(rf"^```{language}\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    return code


class Recordings(Case):
    """Runs SCRIPT in one guest; the tests read what it left."""

    VM_OPTIONS = ()

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        compile_c("marker_writer", cls.dir)
        cls.prepare()
        guest(PRELUDE + cls.SCRIPT, *cls.VM_OPTIONS, cwd=cls.dir)

    @classmethod
    def prepare(cls):
        pass

    def read(self, name):
        return (self.dir / name).read_text()

    def status(self, name):
        return int(self.read(f"{name}.status"))

    def perf_on(self, name, command, *options):
        return perf(command, "-f", "-i", self.dir / f"{name}.data", *options).stdout

    def markers(self, name, status=0):
        self.assertEqual(self.status(name), status, self.read(f"{name}.err"))
        return self.perf_on(name, "script", "-F", "marker").split("\n")[:-1]

    def markers_without_pids(self, name, status=0):
        return [re.sub(r"^(.)\|\d+\|", r"\1||", text) for text in self.markers(name, status)]

    def by_thread(self, name):
        """(tid, text) for each marker of a recording that has no other samples."""
        self.assertEqual(self.status(name), 0, self.read(f"{name}.err"))
        lines = self.perf_on(name, "script", "-F", "tid,marker").splitlines()
        return [tuple(line.split(None, 1)) for line in lines]

    def check_each_call(self, name):
        pid, enabled = self.read(f"{name}.out").split()
        self.assertEqual(enabled, "1")
        self.assertEqual(self.markers(name), each_call(pid))


def each_call(pid):
    job = f"{pid}|job|{2**63 - 1}"
    return ["plain", "", "formatted 1", f"B|{pid}|a|b", f"C|{pid}|low|{-2**63}", f"C|{pid}|zero|0",
            f"S|{job}", f"R|{job}", f"Y|{pid}", f"F|{job}", f"E|{pid}|#1"]


def counted(n):
    return [str(i) for i in range(n)]


class Header(Recordings):
    """All of it without privileges."""

    VM_OPTIONS = ("--user",)
    SCRIPT = """
        id -u >uid
        ./marker_writer each >idle.out
        ./marker_writer syscalls >idle-syscalls.out
        rec each --markers ./marker_writer each
        for scene in long fork signals shortage syscalls; do
            rec $scene -e marker ./marker_writer $scene
        done
        rec threads -e marker ./marker_writer threads 300
        rec descriptors -e marker ./marker_writer descriptors own-file
        rec chain -e marker -g ./marker_writer chain
        rec examples -e marker sh -ec './example; sh -e example.sh'
        rec shared --markers -e dummy sh -ec \\
            './marker_writer syscalls; echo kernel >/dev/perf-marker; ./marker_writer count 2'
    """

    @classmethod
    def prepare(cls):
        for language, suffix in ("c", "c"), ("sh", "sh"):
            (cls.dir / f"example.{suffix}").write_text(example(language))
        run("gcc", "-I", TOP / "tools/perf/include", "example.c", "-o", "example", cwd=cls.dir)

    def test_an_unprivileged_user_records_each_call(self):
        self.assertNotEqual(self.read("uid"), "0\n")
        self.check_each_call("each")

    def test_not_enabled_without_a_recorder(self):
        self.assertEqual(self.read("idle.out").split()[1], "0")

    def test_no_system_call_without_a_recorder(self):
        self.assertEqual(self.read("idle-syscalls.out"), "0\n")

    def test_one_system_call_for_the_kernels_event(self):
        self.assertEqual(self.read("syscalls.out"), "5\n")

    def test_markers_takes_both_ways_and_needs_no_system_call(self):
        self.assertEqual(self.read("shared.out"), "0\n")
        self.assertEqual(self.markers_without_pids("shared"),
                         ["first", "a", "1", "B||b", "C||c|1", "E||#1", "kernel", "0", "1"])

    def test_long_text_is_cut_visibly_and_keeps_its_form(self):
        texts = self.markers("long")
        self.assertEqual([len(text) for text in texts], [4095] * 6)
        self.assertEqual([re.sub(r"\|\d+\|", "||", re.sub("x+", "x", text)) for text in texts],
                         ["x", "x", "B||x...", "C||x...|42", "x...", "x..."])

    def test_a_forked_child_gives_its_own_pid(self):
        markers = self.by_thread("fork")
        self.assertEqual([text for _, text in markers],
                         [f"B|{tid}|{name}" for (tid, _), name
                          in zip(markers, ["parent", "child", "parent"], strict=True)])
        self.assertNotEqual(markers[0][0], markers[1][0])

    def test_in_a_signal_handler(self):
        written, handled = map(int, self.read("signals.out").split())
        texts = self.markers_without_pids("signals")
        self.assertEqual(texts.count("handler"), handled)
        self.assertEqual([text for text in texts if text != "handler"],
                         [f"C||main|{i}" for i in range(written)])

    def test_threads_that_race_to_be_first(self):
        threads = {}
        for tid, text in self.by_thread("threads"):
            threads.setdefault(tid, []).append(text)
        self.assertEqual(list(threads.values()), [counted(300)] * 4)

    def test_a_program_that_closes_and_reuses_descriptors(self):
        self.assertEqual(self.markers("descriptors"), ["first", "closed", "reused", "no stdio"])
        self.assertEqual(self.read("own-file"), "mine")

    def test_recovers_from_a_shortage_of_descriptors(self):
        self.assertEqual(self.markers("shortage"), ["after"])

    def test_call_chain_is_the_writers(self):
        text = self.perf_on("chain", "script", "-F", "marker,ip,sym")
        plain, begin = ([line.split()[-1] for line in sample.splitlines()]
                        for sample in text.strip().split("\n\n"))
        self.assertEqual(plain[:4], ["deep", "inner", "outer", "main"])
        self.assertEqual(begin[2:5], ["inner", "outer", "main"])

    def test_the_manuals_examples(self):
        self.assertEqual(self.markers_without_pids("examples"), [
            "B||request", "user 42", "C||queue|3", "E||#1",
            "build starts", "C||jobs|4", "B||compile", "E||#1", "B||test", "E"])


class Delivery(Recordings):
    SCRIPT = r"""
        perf list sw >list
        perf stat -x, -o stat -e marker,marker:u,marker:k ./marker_writer count 123
        rec rate --markers -e cpu-clock -F 99 ./marker_writer count 3000
        rec period -e marker/period=7/ -c 1000 ./marker_writer count 50
        rec kernel --markers --all-kernel --per-thread ./marker_writer count 5
        rec twice --markers -e marker ./marker_writer count 5
        rec profile --markers -e cpu-clock sh -c './marker_writer count 5; ./marker_writer count 0'
        rec lost -e marker -m 2 sh -c \
            'kill -STOP $PPID; ./marker_writer threads 2000; kill -CONT $PPID'
        rec nested -e marker -a perf record -q -N -B -o inner.data -e marker \
            ./marker_writer count 500
        cp nested.status inner.status; cp nested.err inner.err
        rec mixed --markers -e dummy perf stat -x, -o mixed.stat -e marker ./marker_writer count 50
        rec cpu -e marker -C 1 sh -c \
            'taskset -c 0 ./marker_writer count 9; taskset -c 1 ./marker_writer count 4'
        rec hostile -e marker sh hostile.sh

        # A server that has written markers before anyone listened, and a bystander
        mkfifo /tmp/ask /tmp/answer
        ./marker_writer serve </tmp/ask >/tmp/answer &
        exec 3>/tmp/ask 4</tmp/answer
        ask='echo bystander >/dev/perf-marker; echo >&3; read -r enabled <&4; echo $enabled'
        sh -c "$ask" >before.out
        rec process -e marker -p $! sh -c "$ask"
        rec thread -e marker -t $! sh -c "$ask"
        rec all -e marker -a sh -c "$ask"

        cd /sys/fs/cgroup
        mkdir a a/inner b c
        cd - >/dev/null
        visit='for group in a a/inner b c; do
                   echo $$ >/sys/fs/cgroup/$group/cgroup.procs; echo $group >/dev/perf-marker
               done'
        rec cgroup -a -e marker -G b sh -c "$visit"
        rec cgroups -a -e cs,faults,migrations -G a/inner,a,c --markers sh -c "$visit"
    """

    @classmethod
    def prepare(cls):
        (cls.dir / "hostile.sh").write_text(
            "".join(f"printf '{text}' >/dev/perf-marker\n" for text in HOSTILE))

    def test_list_shows_the_event(self):
        self.assertRegex(self.read("list"), r"(?m)^  marker +\[Software event\]$")

    def test_stat_counts_them(self):
        self.assertEqual(re.findall(r"(?m)^(\d+),,(marker.*?),", self.read("stat")),
                         [("123", "marker"), ("123", "marker:u"), ("0", "marker:k")])

    def test_none_is_sampled_away(self):
        self.assertEqual(self.markers("rate"), counted(3000))
        self.assertEqual(self.markers("period"), counted(50))

    def test_options_for_the_other_events_do_not_hide_them(self):
        self.assertEqual(self.markers("kernel"), counted(5))
        for attributes in self.perf_on("kernel", "evlist", "-v").splitlines():
            self.assertRegex(attributes, r"sample_type: \S*TIME")

    def test_markers_adds_to_the_events_once(self):
        self.assertEqual(self.markers("twice"), counted(5))
        self.assertEqual(self.perf_on("rate", "evlist").split(), ["cpu-clock", "marker", "marker"])
        self.assertRegex(self.perf_on("rate", "evlist", "-v"),
                         r"marker: .*\(PERF_COUNT_SW_MARKER\), \{ sample_period, \S+ \}: 1,")

    def test_recorded_plus_lost_is_written(self):
        (lost,) = map(int, re.findall(r"Lost (\d+) markers.* -m", self.read("lost.err")))
        self.assertEqual(len(self.markers("lost")) + lost, 4 * 2000)
        self.assertRegex(self.perf_on("lost", "report", "--stats"),
                         rf"marker stats:\n.*\n +LOST_SAMPLES events: +{lost}\n")
        self.assertNotIn("Lost", self.read("rate.err"))

    def test_two_recorders_at_once(self):
        self.assertEqual(self.markers("nested"), counted(500))
        self.assertEqual(self.markers("inner"), counted(500))

    def test_a_recorder_of_each_way_gets_each_once(self):
        self.assertEqual(self.markers("mixed"), counted(50))
        self.assertRegex(self.read("mixed.stat"), r"(?m)^50,,marker")

    def test_one_cpu(self):
        self.assertEqual(self.markers("cpu"), counted(4))

    def test_a_recorder_that_attaches_later_is_noticed_at_once(self):
        self.assertEqual((self.read("before.out"), self.read("process.out")), ("0\n", "1\n"))
        self.assertEqual(self.markers("process"), ["main thread", "second thread"])

    def test_one_thread(self):
        self.assertEqual(self.markers("thread"), ["main thread"])

    def test_all_cpus(self):
        self.assertEqual(self.markers("all"), ["bystander", "main thread", "second thread"])

    def test_cgroups(self):
        self.assertEqual(self.markers("cgroup"), ["b"])
        self.assertEqual(self.markers("cgroups"), ["a", "a/inner", "c"])

    def test_hostile_text_is_one_safe_line(self):
        self.assertEqual(self.markers("hostile"), list(HOSTILE.values()))

    def test_script_prints_the_text_by_default(self):
        lines = self.perf_on("hostile", "script").split("\n")[:-1]
        self.assertEqual([line.split(" marker: ")[1] for line in lines], list(HOSTILE.values()))

    def test_script_prints_the_address_on_request(self):
        for fields in "+ip", "sw:marker,ip,sym", "-marker":
            with self.subTest(fields):
                self.assertIn("perf_marker__printf", self.perf_on("twice", "script", "-F", fields))

    def test_report_shows_only_the_profile(self):
        report = self.perf_on("profile", "report", "--stdio")
        self.assertEqual(re.findall(r"of event '(.*)'", report), ["cpu-clock"])

    def test_report_on_markers_alone_shows_their_writers(self):
        self.assertRegex(self.perf_on("twice", "report", "--stdio"), r"100.00%.*marker_writer")

    def test_tui_opens_at_the_profile(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        screen, deadline = b"", time.monotonic() + 60
        with subprocess.Popen([PERF, "report", "-f", "--tui", "-i", self.dir / "profile.data"],
                              stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True,
                              env=environment({"TERM": "xterm", "LINES": "24", "COLUMNS": "100"}),
                              preexec_fn=lambda: open(os.ttyname(0)).close()) as tui:
            while not re.search(b"Overhead|Available", screen) and time.monotonic() < deadline:
                if select.select([ours], [], [], 1)[0]:
                    screen += os.read(ours, 4096)
                # A CPU that waits for its turn in mid-record makes perf warn of disorder.
                if harness.kernel == "debug" and re.search(b"(?s)out of order.*any key", screen):
                    screen = b""
                    os.write(ours, b"\r")
            tui.kill()
        self.assertIn(b"Overhead", screen)
        self.assertNotIn(b"Available samples", screen)


class Isolation(Recordings):
    """One user records while another user, and a set-user-ID program, write."""

    SCRIPT = r"""
        results=$PWD
        cp "$(command -v perf)" marker_writer /dev/shm
        cd /dev/shm
        cp marker_writer setuid_writer
        chmod 4755 setuid_writer
        as() { id=$1; shift; setpriv --reuid=$id --regid=$id --clear-groups "$@"; }
        perf() { as 2001 ./perf "$@"; }
        setpriv --reuid=2002 --regid=2002 --clear-groups ./marker_writer forever 0 &
        other=$!

        rec own -e marker taskset -c 0 sh -ec \
            'sleep 0.2; ./setuid_writer count 9; ./marker_writer count 3'
        rec process -e marker -p $other true
        rec all -e marker -a true
        unset -f perf
        rec root -e marker -p $other sleep 0.3
        cp ./*.data ./*.err ./*.status "$results"
    """

    def test_a_user_sees_only_their_own(self):
        self.assertEqual(self.markers("own"), counted(3))
        self.assertTrue(self.markers("root"), "the other user wrote nothing")

    def test_a_user_may_not_watch_others(self):
        for name in "process", "all":
            with self.subTest(name):
                self.assertNotEqual(self.status(name), 0)
                self.assertIn("perf_event_paranoid", self.read(f"{name}.err"))


class Mark(Recordings):
    VM_OPTIONS = ("--user",)
    SCRIPT = r"""
        perf mark nobody listens
        rec text -e marker sh -ec 'perf mark two words; perf mark -- -x; perf mark ""
            perf mark --counter "a|b" -0.5; perf mark --counter power 3.5 W'
        rec span -e marker perf mark --span job -- sh -c 'echo out; perf mark inside; exit 7'
        rec missing -e marker perf mark --span job -- ./missing
        rec killed -e marker perf mark --span job -- sh -c 'kill $PPID; exec sleep 60'
        rec children --markers -e faults -c 1 sh -c \
            'ls; perf mark --span job -- sh -c "uname; true"; cat /dev/null'
    """

    def test_text_and_counters(self):
        self.assertEqual(self.markers_without_pids("text"),
                         ["two words", "-x", "", "C||a|b|-0.5", "C||power|3.5 W"])

    def test_span_passes_on_output_and_status(self):
        self.assertEqual(self.markers_without_pids("span", 7), ["B||job", "inside", "E||#1"])
        self.assertEqual(self.read("span.out"), "out\n")

    def test_span_ends_when_the_command_is_missing(self):
        self.assertEqual(self.markers_without_pids("missing", 127), ["B||job", "E||#1"])
        self.assertIn("Cannot run ./missing", self.read("missing.err"))

    def test_span_passes_on_a_signal_and_ends(self):
        self.assertEqual(self.markers_without_pids("killed", 128 + 15), ["B||job", "E||#1"])

    def test_span_covers_the_commands_children(self):
        commands = set(self.perf_on("children", "script", "--span", "job", "-F", "comm").split())
        self.assertEqual(commands & {"ls", "uname", "cat"}, {"uname"})


class Stress(Recordings):
    """Writers on every CPU, as recorders come and go and CPUs go offline.

    A warning in the kernel's log fails the guest.
    """

    ROUNDS = 3
    VM_OPTIONS = ("--parallel", "--cpus", 3)
    SCRIPT = f"""
        writers=
        for cpu in 0 1 2; do
            ./marker_writer forever $cpu &
            writers=$writers,$!
        done
        writers=${{writers#,}}

        # perf record -a cannot start on a CPU that is going offline, so it does the unplugging.
        cycle='for step in 1:0 2:0 1:1 2:1 2:0 2:1; do
                   echo ${{step#*:}} >/sys/devices/system/cpu/cpu${{step%:*}}/online
               done'
        for i in $(seq {ROUNDS}); do rec all$i -e marker -a -g sh -ec "$cycle"; done &
        for i in $(seq {ROUNDS}); do rec pids$i -e marker -p $writers sleep 0.3; done
        wait $!

        rec after -e marker -a -m 512 sleep 0.5
        kill -0 $(echo $writers | tr , ' ')
        ./marker_writer each >idle.out
    """

    def numbers_by_writer(self, name):
        writers = {}
        for tid, text in self.by_thread(name):
            number, negated = map(int, text.split())
            self.assertEqual(number, -negated)
            writers.setdefault(tid, []).append(number)
        return writers

    def test_no_marker_is_torn_or_repeated(self):
        for name in (f"{kind}{i + 1}" for kind in ("all", "pids") for i in range(self.ROUNDS)):
            with self.subTest(name):
                writers = self.numbers_by_writer(name)
                self.assertTrue(writers)
                for numbers in writers.values():
                    self.assertEqual(len(numbers), len(set(numbers)))

    def test_every_cpu_delivers_afterwards(self):
        writers = self.numbers_by_writer("after")
        self.assertEqual(len(writers), 3)
        for numbers in writers.values():
            self.assertEqual(sorted(numbers), list(range(min(numbers), max(numbers) + 1)))

    def test_no_listener_is_left(self):
        self.assertEqual(self.read("idle.out").split()[1], "0")


class WithoutKernelSupport(Recordings):
    """What needs root or other users. test_marker_rings has the rest."""

    VM_OPTIONS = ("--kernel", "stock")
    SCRIPT = r"""
        results=$PWD
        cp "$(command -v perf)" marker_writer /dev/shm
        cd /dev/shm
        cp marker_writer setuid_writer
        chmod 4755 setuid_writer
        as() { id=$1; shift; setpriv --reuid=$id --regid=$id --clear-groups "$@"; }
        other='setpriv --reuid=2002 --regid=2002 --clear-groups'
        rec event -e marker true
        perf stat -e marker true 2>stat.err

        mkfifo ask answer
        $other ./marker_writer serve <ask >answer &
        exec 3>ask 4<answer
        ask='echo >&3; read -r enabled <&4; echo $enabled'
        sh -c "$ask" >before.out
        rec all --markers -e dummy -a sh -c "$ask; $other ./marker_writer count 2"
        rec cpu --markers -e dummy -C 1 sh -c \
            'taskset -c 0 ./marker_writer count 9; taskset -c 1 ./marker_writer count 4'
        rec flood --markers -e dummy -a sh -c "kill -STOP \$PPID
            $other ./marker_writer flood 20000; ./marker_writer count 50; kill -CONT \$PPID"

        mkdir -p /sys/fs/cgroup/a/inner /sys/fs/cgroup/ab
        echo $! >/sys/fs/cgroup/a/inner/cgroup.procs
        rec cgroup -a -e faults -c 100000 -G a --markers sh -c "$ask; ./marker_writer count 7"'
            echo $$ >/sys/fs/cgroup/ab/cgroup.procs; ./marker_writer count 8
            echo $$ >/sys/fs/cgroup/a/cgroup.procs; ./marker_writer count 3'

        # As systemd's PrivateDevices, PrivateTmp and PrivateNetwork leave a service
        rec service --markers -e dummy -a env -i unshare --mount --net sh -ec "
            mkdir -p /run/dev/shm; mount --bind /dev/shm /run/dev/shm
            mount -t tmpfs none /tmp; mount --rbind /run/dev /dev; $other ./marker_writer count 2"

        # A user opens their socket to all, and it is still offered nothing of others'.
        perf() { as 2001 ./perf "$@"; }
        mkfifo -m 666 ready go
        rec own --markers -e dummy:u sh -ec 'chmod 666 $PERF_MARKER_SOCKET; echo >ready
            read -r _ <go; ./setuid_writer each; ./marker_writer count 3' &
        read -r _ <ready
        $other ./marker_writer each >other.out
        echo >go
        wait $!
        ls | grep -c '^perf-marker' >sockets || true
        cp ./*.data ./*.err ./*.out ./*.status sockets "$results"
    """

    def test_the_event_names_the_remedies(self):
        self.assertEqual(self.status("event"), 255)
        for name in "event", "stat":
            self.assertRegex(self.read(f"{name}.err"), r"(?s)--markers.*CONFIG_PERF_MARKER=y")

    def test_all_cpus(self):
        self.assertEqual((self.read("before.out"), self.read("all.out")), ("0\n", "1\n"))
        self.assertEqual(self.markers("all"), ["main thread", "second thread", "0", "1"])

    def test_one_cpu(self):
        self.assertEqual(self.markers("cpu"), counted(4))

    def test_cgroups(self):
        self.assertEqual([text for text in self.markers("cgroup") if text],
                         ["main thread", "second thread", *counted(3)])

    def test_a_sandboxed_service(self):
        self.assertEqual(self.markers("service"), counted(2))

    def test_another_users_flood(self):
        (lost,) = re.findall(r"Lost (\d+) markers of process", self.read("flood.err"))
        words = [text.split()[0] for text in self.markers("flood")]
        self.assertEqual((words.count("flood") + int(lost), words[-50:]), (20000, counted(50)))

    def test_a_user_is_shown_only_their_own(self):
        self.assertEqual(self.markers("own"), counted(3))
        self.assertEqual([self.read(f"{name}.out").split()[1] for name in ("own", "other")],
                         ["0", "0"])

    def test_no_socket_is_left(self):
        self.assertEqual(self.read("sockets"), "0\n")

# SPDX-License-Identifier: GPL-2.0
"""perf record writes whole files, whatever the events, buffers and neighbours."""
import os
import re
import resource
import subprocess

import harness

CLOCK = ("-N", "-e", "cpu-clock:u")


def stats(path):
    """The counts of records by type, in a file that must read without complaint."""
    result = harness.perf("report", "--stats", "-i", path)
    assert not result.stderr, result.stderr
    return {name: int(count) for name, count in
            reversed(re.findall(r"(\w+) events: +(\d+)", result.stdout))}


class Host(harness.Case):
    def test_stacks_that_do_not_compress(self):
        program = harness.compile_c("record-load", self.dir)
        path = self.dir / "random.data"
        harness.perf("record", "-N", "-e", "cpu-clock", "-z", "-m", "2M", "-F", "1000",
                     "--call-graph", "dwarf,32768", "-o", path, program, "random")
        self.assertGreater(stats(path)["SAMPLE"], 0)
        # Records that are still in the compressor at the end include the last.
        self.assertEqual(stats(path)["EXIT"], 1)

    def test_the_recorders_own_records_are_compressed(self):
        (self.dir / "temp1_input").write_text("42000\n")
        path = self.dir / "sensor.data"
        harness.perf("record", *CLOCK, "-z", "-m", "1", "--sensor", self.dir / "temp1_input",
                     "--sensor-interval", "1ms", "-o", path, "sleep", "0.3")
        readings = harness.perf("script", "-F", "event,marker", "-i", path).stdout.count("42.000")
        self.assertLess(path.read_bytes().count(b"42.000"), readings)

    def test_two_appenders_start_one_file(self):
        for number in range(3):
            path = self.dir / f"two{number}.data"
            both = [subprocess.Popen([harness.PERF, "record", *CLOCK, "-A", "--tod", "-o", path,
                                      "sleep", "0.3"], stderr=subprocess.PIPE, text=True,
                                     env=harness.environment()) for _ in range(2)]
            errors = [process.communicate()[1] for process in both]
            runs = 0
            for process, error in zip(both, errors):
                if process.returncode:
                    self.assertIn("another perf is writing it", error)
                else:
                    runs += 1
                    self.assertEqual(stats(f"{path}@{runs}")["EXIT"], 1)
            self.assertGreater(runs, 0)

    def test_a_refused_appender_leaves_no_file(self):
        result = harness.perf("record", "-A", "--tod", "-e", "cpu-clock/time=0/u", "-o",
                              self.dir / "none.data", "true", status=255)
        self.assertIn("Leave time=0 out", result.stderr)
        self.assertFalse((self.dir / "none.data").exists())

    def test_a_pmu_that_refuses_exclude_guest(self):
        if not os.path.exists("/sys/bus/event_source/devices/msr") or os.geteuid():
            self.skipTest("needs root and the msr PMU, which stands in for AMD's IBS")
        path = self.dir / "msr.data"
        harness.perf("record", "--tod", *CLOCK, "-e", "msr/tsc,period=0/", "-o", path, "true")
        events = harness.perf("evlist", "-v", "-i", path).stdout
        self.assertRegex(events, r"msr/tsc.*read_format: ID\|LOST.*use_clockid: 1")

    def test_a_clock_that_only_software_events_take(self):
        if not os.path.exists("/sys/bus/event_source/devices/breakpoint"):
            self.skipTest("needs the breakpoint PMU, which stands in for the hardware's")
        result = harness.perf("record", "--tod", "-k", "realtime", "-e", "mem:0x1000:w:u",
                              "-o", self.dir / "k.data", "true", status=255)
        self.assertIn("Only software events take a clock other than monotonic", result.stderr)

    def test_a_buffer_beyond_the_locked_memory(self):
        if os.geteuid():
            self.skipTest("needs root, to drop CAP_IPC_LOCK alone")
        result = harness.run(
            "setpriv", "--bounding-set=-ipc_lock", harness.PERF, "record", "--tod", *CLOCK,
            "-m", "64M", "-o", self.dir / "m.data", "true",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (7 << 20,) * 2))
        self.assertRegex(result.stderr, r"Using -m \d+K, the most that fits")


class Guest(harness.Case):
    SCRIPT = """
        here=$PWD; cp record-load /tmp; cd /tmp
        rec() { name=$1; shift; perf record -N -o $name.data "$@" 2>$here/$name.err; }
        count() {
            perf script -G -i $1.data -F event,marker | grep -c -e 'B|0|req' -e 'E|0' >$here/$1.n
        }

        rec dwarf --markers -e cpu-clock -m 16 --call-graph dwarf \\
            sh -c 'kill -STOP $PPID; ./record-load spans 200; kill -CONT $PPID'
        count dwarf
        rec lbr --markers -e dummy --call-graph lbr -I ./record-load spans 2
        count lbr
        perf report -i lbr.data --stdio >/dev/null
        perf evlist -v -i lbr.data >$here/lbr.events

        for bytes in 4000 20; do
            setpriv --reuid 1000 ./record-load flood $bytes & flood=$!
            # A pipe that nobody reads yet stands in for a disk that cannot keep up.
            mkfifo $bytes.fifo
            (head -c 200000; until [ -e $bytes.done ]; do sleep 0.1; done; cat) \\
                <$bytes.fifo >$bytes.data &
            perf record -N -a --markers -e cpu-clock -F 100 -m 64 -o - sh -c \\
                "./record-load spans 100; sleep 0.5; kill $flood; touch $bytes.done" \\
                2>$here/$bytes.err >$bytes.fifo
            wait
            count $bytes
            perf script -i $bytes.data --show-lost-events -F pid,event |
                grep LOST >$here/$bytes.lost
            echo $flood >$here/$bytes.pid
        done
    """

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.compile_c("record-load", cls.dir)
        harness.guest(cls.SCRIPT, "--parallel", cwd=cls.dir)

    def text(self, name):
        return (self.dir / name).read_text()

    def test_heavy_samples_do_not_crowd_out_markers(self):
        self.assertEqual(self.text("dwarf.n"), "400\n")

    def test_lbr_call_graphs_are_not_for_markers(self):
        self.assertEqual(self.text("lbr.n"), "4\n")
        self.assertNotRegex(self.text("lbr.events"), "marker.*branch_sample_type")

    def test_a_flood_costs_only_its_writer(self):
        for size in 4000, 20:
            pid = self.text(f"{size}.pid").strip()
            self.assertEqual(self.text(f"{size}.n"), "200\n")
            self.assertIn(f"markers of record-load (pid {pid}, uid 1000)", self.text(f"{size}.err"))
            self.assertEqual({line.split()[0] for line in self.text(f"{size}.lost").splitlines()},
                             {pid})

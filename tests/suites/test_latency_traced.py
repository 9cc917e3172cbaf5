# SPDX-License-Identifier: GPL-2.0
"""perf latency on a kernel without the ioctl, and --os."""
import json
from xml.etree import ElementTree

import faults
import harness
import latency
from latency import HIGHEST_DUTY, LENIENT, MS, UNPATCHED, US

HOG = "a<b>&\x1b[2J"


def source(report, kind, name):
    found, = (row for row in report["sources"] if (row["kind"], row["name"]) == (kind, name))
    return found


class Counted(latency.Case):
    """Under --icount nothing steals time, so every gap is the kernel's."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.compile_c("latency_noise", cls.dir)
        harness.guest(latency.script(cls.dir, """
            tracers() { (cd /sys/kernel/tracing; grep . current_tracer tracing_on set_event
                         ls instances); }
            both() {
                saved $1 --duration=60ms --threshold=2
                saved $1-os --duration=100ms --os --svg=$1.svg
            }
            tracers >before
            try quiet unshare -T --monotonic 5000 -f \\
                perf latency record -o quiet.data --duration=60ms --hardlimit=1ms --threshold=1
            under storm both storm
            under thread both thread
            under flood saved lost --duration=150ms --width=90ms --window=100ms
            try untraced unshare -m sh -c 'mount -t tmpfs none /sys/kernel/tracing/events
                exec perf latency record -o untraced.data --duration=40ms --threshold=1'
            saved duty --duration=30ms --width=1ms --window=1ms
            tracers >after
            """), *UNPATCHED, "--icount", cwd=cls.dir)

    def test_an_undisturbed_guest_passes_and_the_report_names_method_and_floor(self):
        self.assert_status("quiet", 0)
        report = self.report("quiet", status=0)
        self.assertEqual((report["method"], report["gaps"]), ("traced", []))
        self.assertTrue(0 < report["floor_ns"] < 5 * US, report["floor_ns"])
        self.assertGreater(report["cpus"][0]["kernel_ns"], 0)
        self.assertRegex(self.text("quiet.out"), r"(?ms)^Method +traced.*^Floor +[\d.]+ .s")

    def test_no_tracer_is_touched(self):
        self.assertEqual(self.text("after"), self.text("before"))

    def test_interrupts_and_threads_are_not_called_hardware_nor_counted_as_watched(self):
        for name in "storm", "thread":
            with self.subTest(name):
                self.assert_status(name, 0)
                cpu, = self.report(name, status=0)["cpus"]
                self.assertEqual(cpu["gaps"], 0)
                self.assertGreater(cpu["kernel_ns"], cpu["measured_ns"] / 20)
                self.assertLess(cpu["measured_ns"], 1.05 * cpu["loops"] * cpu["min_ns"] + 100 * US)

    def test_os_gives_a_storm_its_true_share_of_the_time(self):
        report = self.report("storm-os", status=2)
        share = source(report, "irq", "local_timer")["total_ns"] / report["cpus"][0]["measured_ns"]
        self.assertAlmostEqual(share / float(self.text("storm.truth")), 1, delta=0.1)
        self.assertRegex(self.text("storm-os.out"), r"(?m)^ +0 +\d+ .* irq local_timer$")

    def test_os_gives_a_thread_its_true_time(self):
        times = list(map(int, self.text("thread.truth").split()[1:]))
        runs = list(zip(times[::2], times[1::2]))
        lengths = [end - start for window in self.windows("thread-os") for start, end in runs
                   if window["mono_ns"] < start < window["mono_ns"] + window["sum"]]
        found = source(self.report("thread-os", status=2), "thread", "latency_noise")
        self.assertGreater(len(lengths), 3)
        self.assertAlmostEqual(found["count"], len(lengths), delta=0.1 * len(lengths))
        self.assertAlmostEqual(found["total_ns"] / sum(lengths), 1, delta=0.1)
        self.assertAlmostEqual(found["max_ns"] / max(lengths), 1, delta=0.1)

    def test_os_splits_each_gap_into_parts_that_add_up(self):
        gaps = self.report("thread-os")["gaps"]
        for gap in gaps:
            self.assertEqual(sum(part["duration_ns"] for part in gap["parts"]), gap["duration_ns"])
        longest = max(gaps, key=lambda gap: gap["duration_ns"])
        self.assertEqual((longest["cause"], longest["parts"][0]["name"]),
                         ("kernel", "latency_noise"))
        self.assertRegex(self.text("thread-os.out"),
                         r"ns  kernel: thread latency_noise 2[\d.]* ms, irq local_timer")

    def test_a_gap_that_cannot_be_explained_is_neither_pass_nor_fail(self):
        for name, why in ("lost", "records were lost"), ("untraced", "tracing is unavailable"):
            with self.subTest(name):
                self.assert_status(name, 3)
                self.assertRegex(self.text(f"{name}.out"), f"INCONCLUSIVE: .*{why}")
                self.assertNotIn("Max Latency", self.text(f"{name}.out"))
                report = self.report(name, status=3)
                self.assertEqual((report["cpus"][0]["obstacle"], report["gaps"]), (name, []))
                self.assertGreater(source(report, "unexplained", "unexplained")["max_ns"], US)
        self.assertIn("Tracing needs tracefs", self.text("untraced.err"))

    def test_the_cpu_gets_the_rests_that_the_kernel_would_give_it(self):
        windows = self.windows("duty")
        self.assertGreater(len(windows), 5)
        for earlier, later in zip(windows, windows[1:]):
            self.assertGreater(later["mono_ns"] - earlier["mono_ns"] - earlier["sum"], MS)

    def test_report_repeats_the_run(self):
        again = harness.perf("latency", "report", "thread-os.data", "--svg=again.svg",
                             cwd=self.dir, status=2)
        self.assertEqual(again.stdout, self.text("thread-os.out"))
        self.assertEqual(self.text("again.svg"), self.text("thread.svg"))

    def test_other_readers_show_the_gaps(self):
        gaps = self.report("thread-os")["gaps"]
        stock = harness.run(harness.STOCK_PERF, "script", "-i", self.dir / "thread-os.data").stdout
        self.assertEqual(stock.count("hwlat:hwlat_gap: cpu=0"), len(gaps))
        timeline = harness.perf("timeline", "-i", self.dir / "thread-os.data").stdout
        self.assertEqual(timeline.count("on CPU 0 (kernel)"), len(gaps))

    def test_a_threads_name_stays_text(self):
        data = (self.dir / "thread-os.data").read_bytes()
        (self.dir / "odd.data").write_bytes(
            data.replace(b"latency_noise", HOG.encode().ljust(13, b"\0")))
        source(self.report("odd"), "thread", HOG)
        text = harness.perf("latency", "report", "odd.data", "--svg=odd.svg", cwd=self.dir,
                            status=2).stdout
        picture = "".join(ElementTree.parse(self.dir / "odd.svg").getroot().itertext())
        for output in text, picture:
            self.assertIn("thread a<b>&\\x1b[2J", output)

    def test_diff_says_when_the_methods_differ(self):
        files = harness.FIXTURES / "latency-v1.data", self.dir / "quiet.data"
        self.assertRegex(harness.perf("latency", "diff", "-f", *files).stdout,
                         "(?s)Method +irqs-off.* -> traced.*The methods differ")
        diff = json.loads(harness.perf("latency", "diff", "-f", "--json", *files).stdout)
        self.assertEqual((diff["method_changed"], diff["comparable"]), (True, False))

    def test_every_json_key_is_documented(self):
        self.assertEqual(latency.undocumented(self.report("thread-os")), set())

    def test_damaged_samples_never_crash_the_report(self):
        self.assert_survives_damage("thread-os")


def until_seen(name, fault, count, period):
    """A fault can fall into a rest, and on a busy host most do."""
    def act(machine):
        if (machine.directory / f"{name}.out").read_text().count(" ns  ") < count:
            return fault(machine)

    return lambda machine: faults.repeat(lambda: act(machine), 60, period)


class Faults(latency.Case):
    """A busy host adds gaps of its own and delays ours, but shortens none."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.compile_c("latency_smi", cls.dir)
        stall = until_seen("stall", lambda machine: machine.stall(0.2), 4, 0.43)
        cls.made = faults.inject(latency.script(cls.dir, f"""
            cued stall --threshold=190ms --watch -C 0 {HIGHEST_DUTY}
            cued nmi -C 0 {HIGHEST_DUTY}
            begin smi --duration=10m --threshold=5 -C 0 {HIGHEST_DUTY}
            measuring smi
            taskset -c 1 ./latency_smi 20 73 >smi.count
            finish smi INT

            saved isolated --os --duration=1 -C 1 {LENIENT}

            saved together --duration=0.3 --simultaneous {LENIENT}

            begin stopped --duration=1h --os --threshold=1.9s -C 1 {HIGHEST_DUTY}
            measuring stopped
            kill -STOP $pid
            sleep 2
            kill -CONT $pid
            measuring stopped
            finish stopped INT

            begin hotplug --duration=1h --hardlimit=1m -C 1
            measuring hotplug
            echo 0 >/sys/devices/system/cpu/cpu1/online
            echo 1 >/sys/devices/system/cpu/cpu1/online
            cut -d' ' -f1 /proc/uptime >back
            measuring hotplug
            measuring hotplug
            finish hotplug INT

            stat() {{ printf '%s 1 1 1 1 1 1 1 %d\\n' cpu $1 cpu0 $1 1<>/run/stat; }}
            stat 1
            mount --bind /run/stat /proc/stat
            begin steal --duration=1h -C 0 {LENIENT} {HIGHEST_DUTY}
            measuring steal
            taskset -pc 1 $$ >/dev/null
            for ticks in $(seq 2 21); do sleep 0.05; stat $ticks; done
            finish steal INT
            """), {
            "stall": stall,
            "nmi": lambda machine: faults.repeat(machine.nmi, 12, 0.23),
        }, *UNPATCHED, *faults.INTEL, "--append", "nohz_full=1 isolcpus=1 irqaffinity=0",
            cwd=cls.dir)

    def test_a_stall_is_the_hardwares_at_its_true_length(self):
        self.assert_status("stall", 2)
        gaps = self.report("stall", status=2)["gaps"]
        self.assertEqual({gap["cause"] for gap in gaps}, {"unknown"})
        lengths = [gap["duration_ns"] for gap in gaps if gap["duration_ns"] > 199 * MS]
        self.assertLess(min(lengths), max(length for _, length in self.made["stall"]) + 40 * MS)

    def test_nmis_are_counted_and_named(self):
        report = self.report("nmi")
        cpu, = report["cpus"]
        self.assertIn(cpu["nmi"], range(2, 13))
        self.assertIn(cpu["causes"]["nmi"], range(1, cpu["nmi"] + 1))
        self.assertEqual([gap for gap in report["gaps"] if gap["watchdog"]], [])

    def test_smis_are_counted_and_named(self):
        cpu, = self.report("smi")["cpus"]
        self.assertIn(cpu["smi"], range(2, int(self.text("smi.count")) + 1))
        self.assertIn(cpu["causes"]["smi"], range(1, cpu["smi"] + 1))

    def test_steal_time_is_read_where_there_is_any(self):
        self.assertIsNone(self.report("nmi")["cpus"][0]["steal_ns"])
        self.assertIn(self.report("steal")["cpus"][0]["steal_ns"],
                      range(10 * MS, 201 * MS, 10 * MS))

    def test_an_isolated_cpu_gets_no_noise_from_the_run(self):
        self.assert_status("isolated", 0)
        report = self.report("isolated")
        self.assertEqual(report["machine"]["isolation"], "isolated 1, nohz_full 1")
        self.assertNotIn("perf", [row["name"] for row in report["sources"]])
        # A tick would make several in each window.
        self.assertLess(sum(row["count"] for row in report["sources"] if row["kind"] == "irq"),
                        max(8, report["cpus"][0]["windows"] / 3), report["sources"])

    def test_cpus_can_be_watched_together(self):
        self.assert_status("together", 0)
        self.assertEqual([bool(cpu["floor_ns"]) for cpu in self.report("together")["cpus"]],
                         [True, True])

    def test_being_stopped_is_no_gap(self):
        self.assertEqual(self.report("stopped", status=3)["gaps"], [])

    def test_a_cpu_is_traced_again_after_it_was_offline(self):
        self.assertEqual(self.report("hotplug", status=3)["cpus"][0]["obstacle"], "offline")
        self.assertGreater(self.windows("hotplug")[-1]["mono_ns"], float(self.text("back")) * 1e9)

# SPDX-License-Identifier: GPL-2.0
"""perf latency against known faults, and against none."""
import faults
import harness
import latency
from latency import HIGHEST_DUTY, MS, SECOND, US

PHASES = 4
PERIOD = 1.5


def stalls(count, period, seconds, delay=0.0):
    return lambda machine: faults.repeat(lambda: machine.stall(seconds), count, period, delay)


def nmis(machine):
    return faults.repeat(machine.nmi, 5, 0.2)


def stall_until_seen(machine):
    """On a busy host the guest watches less of its time, and needs more stalls."""
    def stall():
        if (machine.directory / "stall.out").read_text().count(" ns ") < 10:
            return machine.stall(0.2)

    return faults.repeat(stall, 40, PERIOD)


class Faults(latency.Case):
    """A busy host adds gaps of its own and delays ours, but shortens none."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.compile_c("latency_smi", cls.dir)
        cls.made = faults.inject(latency.script(cls.dir, f"""
            cued stall --threshold=190ms --watch -C 0 {HIGHEST_DUTY}
            try turns perf latency record -o turns.data --duration=1 {HIGHEST_DUTY}
            cued wide --threshold=150ms --simultaneous {HIGHEST_DUTY}
            for phase in $(seq 0 {PHASES - 1}); do
                cued phase$phase --threshold=70ms -C 0 --width=30ms --window=50ms
            done
            cued nmi -C 0 {HIGHEST_DUTY}
            begin smi --duration=10m --threshold=5 -C 0 {HIGHEST_DUTY}
            taskset -c 1 ./latency_smi 30 73 >smi.count
            finish smi INT
            """), {
            "stall": stall_until_seen,
            "wide": stalls(14, 0.43, 0.2),
            **{f"phase{i}": stalls(16, 0.2, 0.07, 0.05 * i / PHASES) for i in range(PHASES)},
            "nmi": lambda machine: faults.repeat(machine.nmi, 12, 0.23),
        }, *faults.INTEL, "--parallel", cwd=cls.dir)

    def test_a_stall_is_reported_at_its_true_length_and_fails_the_run(self):
        self.assert_status("stall", 2)
        report = self.report("stall", status=2)
        self.assertEqual(report["verdict"], "fail")
        lengths = sorted(gap["duration_ns"] for gap in report["gaps"]
                         if gap["duration_ns"] >= 199 * MS)
        self.assertGreaterEqual(len(lengths), 4)
        self.assertLess(lengths[0], 240 * MS)
        self.assertEqual(report["max_ns"], lengths[-1])

    def test_stalls_have_the_times_at_which_they_were_made(self):
        seen = [latency.wall_ns(gap["tod"]) for gap in self.report("stall")["gaps"]]
        made = [start for start, _ in self.made["stall"]]
        # The guest's clock is off by some constant.
        matched = max(sum(any(abs(wall - first + origin - start) < 60 * MS for start in made)
                          for wall in seen)
                      for first in seen for origin in made)
        self.assertGreaterEqual(matched, 8)

    def test_a_recurring_stall_has_its_period(self):
        period = self.report("stall")["periods"][0]
        self.assertAlmostEqual(period["period_ns"], PERIOD * SECOND, delta=15 * MS)
        self.assertAlmostEqual(period["duration_ns"], 245 * MS, delta=50 * MS)
        self.assertRegex(self.text("stall.out"), r"Periodic: every 1\.[45]\d* s, a gap of about 2")

    def test_diff_says_that_a_period_has_gone(self):
        diff = harness.perf("latency", "diff", "stall.data", "turns.data", cwd=self.dir,
                            status=None)
        self.assertRegex(diff.stdout, r"Periodic, gone: every 1\.[45]\d* s")

    def test_a_stall_of_every_cpu_is_one_stall(self):
        report = self.report("wide", status=2)
        self.assertGreaterEqual(len(report["stalls"]), 1)
        for index, stall in enumerate(report["stalls"]):
            self.assertEqual(stall["cpus"], [0, 1])
            self.assertEqual(sum(gap["stall"] == index for gap in report["gaps"]), 2)
        self.assertRegex(self.text("wide.out"), r"cpu 0-1 +\d+ ns  unknown, machine-wide stall")

    def test_cpus_take_turns_unless_asked(self):
        windows = self.windows("turns")
        self.assertEqual({window["cpu"] for window in windows}, {0, 1})
        for earlier, later in zip(windows, windows[1:]):
            self.assertLess(earlier["mono_ns"] + earlier["sum"], later["mono_ns"])

    def test_a_stall_in_step_with_the_window_is_seen_in_every_phase(self):
        for phase in range(PHASES):
            with self.subTest(phase=phase):
                self.assert_status(f"phase{phase}", 2)

    def test_nmis_are_counted_and_named(self):
        cpu = self.report("nmi")["cpus"][0]
        self.assertIn(cpu["nmi"], range(3, 13))
        self.assertIn(cpu["causes"]["nmi"], range(3, cpu["nmi"] + 1))
        self.assertEqual(cpu["smi"], 0)

    def test_smis_are_counted_and_named(self):
        report, raised = self.report("smi"), int(self.text("smi.count"))
        cpu = report["cpus"][0]
        self.assertIn(cpu["smi"], range(3, raised + 1))
        self.assertIn(cpu["causes"]["smi"], range(1, cpu["smi"] + 1))
        self.assertEqual(cpu["nmi"], 0)


class NothingStealsTime(latency.Case):
    """Under --icount, a nanosecond is an instruction and the host cannot be felt."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        faults.inject(latency.script(cls.dir, """
            try quiet perf latency --duration=100ms --threshold=1 --json
            try sparse perf latency record -o sparse.data --duration=4s --width=100 --window=10ms
            try flood perf latency record -o flood.data --duration=4ms --threshold=1ns
            cued nmi --threshold=1 --width=100ms --window=100ms

            # As if the PMU had raised the first NMI that follows
            counts() { printf ' CPU0\\nNMI: %d\\nPMI: %d\\n' $1 $1 1<>/run/interrupts; }
            counts 3
            mount --bind /run/interrupts /proc/interrupts
            echo 1 >/run/on
            mount --bind /run/on /proc/sys/kernel/nmi_watchdog
            begin watchdog --duration=1h --threshold=1 --width=9ms --window=10ms
            measuring watchdog
            counts 4
            cue watchdog
            finish watchdog INT
            """), {"nmi": nmis, "watchdog": nmis},
            "--icount", *faults.INTEL[:3], "Nehalem,tcg-cpuid=off", cwd=cls.dir)

    def test_no_gap_is_found_and_the_run_passes(self):
        self.assert_status("quiet", 0)
        report = self.printed("quiet")
        cpu, = report["cpus"]
        self.assertEqual((report["verdict"], report["gaps"], cpu["gaps"]), ("pass", [], 0))
        self.assertLess(cpu["max_ns"], US)

    def test_coverage_and_resolution_are_true(self):
        report = self.printed("quiet")
        cpu, = report["cpus"]
        self.assertAlmostEqual(cpu["coverage"], 0.5, delta=0.06)
        self.assertAlmostEqual(cpu["measured_ns"], cpu["coverage"] * report["elapsed_ns"],
                               delta=MS)
        self.assertAlmostEqual(cpu["resolution_ns"], cpu["measured_ns"] / cpu["loops"], delta=1)
        self.assertAlmostEqual(self.report("sparse")["cpus"][0]["coverage"], 0.01, delta=0.0005)

    def test_what_the_machine_cannot_count_is_not_zero(self):
        # This CPU counts SMIs, but under a hypervisor that is no emulator, only the guest's own.
        self.assertEqual(self.printed("quiet")["machine"]["hypervisor"], "unnamed")
        cpu, = self.printed("quiet")["cpus"]
        self.assertEqual((cpu["nmi"], cpu["smi"], cpu["steal_ns"]), (0, None, None))
        self.assertRegex(self.text("sparse.out"), r"(?m) 0 +0 +n/a +n/a$")

    def test_windows_fall_in_every_phase_of_their_period(self):
        phases = {window["mono_ns"] % (10 * MS) // (500 * US) for window in self.windows("sparse")}
        self.assertEqual(phases, set(range(20)))

    def test_each_nmi_is_exactly_one_gap(self):
        report = self.report("nmi", status=2)
        self.assertIn(report["cpus"][0]["nmi"], range(1, 6))
        self.assertEqual([gap["cause"] for gap in report["gaps"]],
                         ["nmi"] * report["cpus"][0]["nmi"])

    def test_the_watchdogs_nmi_is_named_with_the_remedy(self):
        self.assertRegex(self.text("watchdog.out"),
                         r"(?s)ns  nmi \(the kernel's watchdog\).*sysctl kernel.nmi_watchdog=0")
        self.assertTrue(self.report("watchdog")["gaps"][0]["watchdog"])
        self.assertNotIn("kernel's watchdog", self.text("nmi.out"))

    def test_count_and_maximum_survive_an_overflow(self):
        report, windows = self.report("flood", status=2), self.windows("flood")
        cpu, = report["cpus"]
        self.assertEqual(cpu["gaps"], sum(window["gaps"] for window in windows))
        self.assertGreater(cpu["gaps_overflowed"], 0)
        self.assertEqual(len(report["gaps"]) + report["gaps_unlisted"], cpu["gaps"])
        self.assertEqual(max(gap["duration_ns"] for gap in report["gaps"]), cpu["max_ns"])
        self.assertIn(f"{cpu['gaps_overflowed']} gaps overflowed", self.text("flood.out"))

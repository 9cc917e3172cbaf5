# SPDX-License-Identifier: GPL-2.0
"""perf latency on a machine that is in use."""
import faults
import harness
import latency
from latency import LENIENT, MS, SECOND, US

SIGNALS = "INT", "TERM", "HUP", "USR1"


class Disturbed(latency.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # On PREEMPT_RT, the hog would starve the interrupt and RCU threads of its CPU.
        harness.guest(latency.script(cls.dir, f"""
            cpus=/sys/devices/system/cpu tracing=/sys/kernel/tracing
            cat $cpus/isolated >isolated
            try all perf latency --duration=0.2 {LENIENT} --json
            try absent perf latency --duration=0.2 {LENIENT} -C 0,11 --json
            try none perf latency --duration=1h -C 11,500

            echo 0 >$cpus/cpu1/online
            try offline perf latency record -o offline.data --duration=0.2 {LENIENT} -C 0-1
            echo 1 >$cpus/cpu1/online

            mkdir /sys/fs/cgroup/small
            echo 0 >/sys/fs/cgroup/small/cpuset.cpus
            try cpuset sh -c 'echo $$ >/sys/fs/cgroup/small/cgroup.procs
                exec perf latency record -o cpuset.data --duration=0.2 {LENIENT} \\
                    --simultaneous -C 0-2'
            try contained sh -c 'echo $$ >/sys/fs/cgroup/small/cgroup.procs
                exec perf latency --duration=0.2 {LENIENT} --json'

            for thread in $(pgrep -x '(rcuc|irq_work)/2'); do chrt -o -p 0 $thread; done
            begin seized --duration=1h {LENIENT} --simultaneous --width=2ms --window=20ms
            taskset -c 2 chrt -f 99 sh -c 'echo >hog; while :; do :; done' &
            hog=$!
            until [ -e hog ]; do sleep 0.05; done
            try busy perf latency --duration=0.2 {LENIENT} --json
            sleep 5
            finish seized INT
            begin held --duration=1 {LENIENT} -C 2
            sleep 2
            kill $hog
            finish held

            for signal in {" ".join(SIGNALS)}; do
                begin $signal --duration=1h {LENIENT}
                measuring $signal
                finish $signal $signal
            done
            begin breach --duration=1h --threshold=1ns --width=100 --window=100ms
            measuring breach
            finish breach TERM
            begin STOP --duration=3 {LENIENT}
            measuring STOP
            kill -STOP $pid
            sleep 2
            finish STOP CONT
            mkfifo /run/pipe
            (read -r _; sleep 3; cat >/dev/null) </run/pipe &
            try blocked perf latency --duration=1 --threshold=1ns --hardlimit=1m --report=/run/pipe
            begin paused --duration=3 {LENIENT}
            measuring paused
            kill -STOP $pid
            sleep 0.6
            finish paused CONT

            state() {{
                grep . $tracing/current_tracer $tracing/tracing_on $tracing/tracing_thresh \\
                    $tracing/tracing_cpumask $tracing/set_event $tracing/hwlat_detector/*
                od -An -N4 -td4 /dev/cpu_dma_latency
                ps -eLo rtprio=,comm= | grep -c ' perf$' || true
            }}
            state >before-kill
            begin KILL --duration=1h --simultaneous --threshold=1 --hardlimit=1m
            measuring KILL
            od -An -N4 -td4 /dev/cpu_dma_latency >dma-latency
            finish KILL KILL
            state >after-kill

            echo 77 >$tracing/tracing_thresh
            echo 2000 >$tracing/hwlat_detector/width
            echo 300000 >$tracing/hwlat_detector/window
            echo hwlat >$tracing/current_tracer
            state >before-several
            begin one --duration=1h -C 1 --threshold=30 --width=18ms --window=20ms
            begin two --duration=1h -C 1 --threshold=4ms --width=45ms --window=50ms
            begin three --duration=2 -C 1 --threshold=500 --width=1s --window=1s
            finish three
            finish two INT
            finish one INT
            state >after-several
            echo nop >$tracing/current_tracer

            begin hotplug --duration=1h {LENIENT} --width=2ms --window=10ms -C 0-1
            for i in $(seq 100); do
                echo 0 >$cpus/cpu1/online
                echo 1 >$cpus/cpu1/online
            done
            sleep 0.5
            finish hotplug INT
            """), "--parallel", "--cpus", 3, "--append", "isolcpus=2 irqaffinity=0", cwd=cls.dir)

    def obstacles(self, report):
        return {cpu["cpu"]: cpu["obstacle"] for cpu in report["cpus"]}

    def test_every_online_cpu_is_measured_isolated_ones_too(self):
        self.assertEqual(self.text("isolated"), "2\n")
        self.assert_status("all", 0)
        self.assertEqual([cpu["cpu"] for cpu in self.printed("all")["cpus"] if cpu["loops"]],
                         [0, 1, 2])

    def test_an_absent_cpu_is_inconclusive(self):
        self.assert_status("absent", 3)
        report = self.printed("absent")
        self.assertEqual(report["verdict"], "inconclusive")
        self.assertEqual(self.obstacles(report), {0: None, 11: "absent"})
        self.assertEqual([report["cpus"][1][key] for key in ("loops", "max_ns", "nmi")],
                         [0, None, None])

    def test_a_run_with_nothing_to_measure_ends_at_once(self):
        self.assert_status("none", 3)
        self.assertIn("CPUs 11,500 could not be measured: not present", self.text("none.out"))

    def test_an_offline_cpu_is_named(self):
        self.assert_status("offline", 3)
        self.assertIn("CPU 1 could not be measured: offline", self.text("offline.out"))
        self.assertEqual(self.obstacles(self.report("offline", status=3)), {0: None, 1: "offline"})

    def test_cpus_outside_the_cpuset_are_named(self):
        self.assert_status("cpuset", 3)
        self.assertRegex(self.text("cpuset.out"), "CPUs 1-2 could not be measured: .*cpuset")

    def test_a_cpu_held_at_top_priority_does_not_hang_the_run(self):
        self.assert_status("busy", 3)
        self.assertEqual(self.obstacles(self.printed("busy")), {0: None, 1: None, 2: "busy"})

    def test_nor_does_one_that_is_seized_during_the_run(self):
        self.assert_status("seized", 3)
        self.assertRegex(self.text("seized.out"), r"CPU 2 missed \d+ of \d+ turns: held by")

    def test_in_a_cpuset_the_default_is_its_cpus(self):
        self.assert_status("contained", 0)
        self.assertEqual(self.printed("contained")["settings"]["cpus"], [0])

    def test_a_run_that_a_signal_cuts_short_is_inconclusive(self):
        for name in SIGNALS:
            with self.subTest(name):
                self.assert_status(name, 3)
                self.assertRegex(self.text(f"{name}.out"), "(?s)Loops.*INCONCLUSIVE: .* cut short")
                self.assertTrue(self.report(name, status=3)["interrupted"])

    def test_unless_it_holds_a_breach(self):
        self.assert_status("breach", 2)

    def test_a_run_that_is_held_up_is_inconclusive(self):
        for name in "STOP", "held", "blocked":
            with self.subTest(name):
                self.assert_status(name, 3)
                self.assertRegex(self.text(f"{name}.out"), "waited for a CPU|held by")
        self.assertEqual(self.obstacles(self.report("STOP", status=3))[0], "late")

    def test_a_short_delay_is_made_up_for(self):
        self.assertGreater(self.report("paused")["elapsed_ns"], 3.4 * SECOND)

    def test_deep_idle_is_held_off_while_measuring(self):
        self.assertEqual(int(self.text("dma-latency")), 0)
        self.assertIn(" 2000000000\n", self.text("before-kill"))

    def test_sigkill_leaves_nothing_behind(self):
        self.assert_status("KILL", 137)
        self.assertEqual(self.text("after-kill"), self.text("before-kill"))

    def test_the_recording_of_a_killed_run_gives_the_report_so_far(self):
        report = self.report("KILL", status=3)
        self.assertTrue(report["interrupted"])
        self.assertTrue(0 < report["cpus"][0]["measured_ns"] <= report["elapsed_ns"] < 600 * SECOND)
        self.report("KILL", f"--hardlimit={report['max_ns'] - 1}ns", status=2)

    def test_runs_and_the_tracer_keep_their_own_settings(self):
        self.assertIn("current_tracer:hwlat", self.text("before-several"))
        self.assertEqual(self.text("after-several"), self.text("before-several"))
        for name, threshold in ("one", 30 * US), ("two", 4 * MS), ("three", 500 * US):
            with self.subTest(name):
                self.assert_status(name, 0, 2, 3)
                self.assertEqual({window["threshold_ns"] for window in self.windows(name)},
                                 {threshold})

    def test_runs_together_still_leave_the_cpu_its_rest(self):
        windows = sorted((window["mono_ns"], window["sum"], name)
                         for name in ("one", "two", "three") for window in self.windows(name))
        self.assertGreater(sum(a[2] != b[2] for a, b in zip(windows, windows[1:])), 5)
        for (start, length, _), (following, _, _) in zip(windows, windows[1:]):
            self.assertGreaterEqual(following - start - length,
                                    0.99 * max(MS, min(length, SECOND) / 9))

    def test_a_hundred_hotplugs_do_no_harm(self):
        self.assert_status("hotplug", 3)
        report = self.report("hotplug", status=3)
        self.assertEqual(self.obstacles(report), {0: None, 1: "offline"})
        self.assertRegex(self.text("hotplug.out"), r"CPU 1 missed \d+ of \d+ turns: offline")
        self.assertIn(1, [window["cpu"] for window in self.windows("hotplug")[-2:]])


class Suspend(latency.Case):
    def test_a_suspend_is_not_a_gap(self):
        harness.guest(latency.script(self.dir, """
            begin sleep --duration=1h --threshold=2s --width=45ms --window=50ms
            sleep 0.5
            echo +5 >/sys/class/rtc/rtc0/wakealarm
            echo mem >/sys/power/state
            sleep 1
            finish sleep INT
            """), "--suspend", cwd=self.dir)
        self.assert_status("sleep", 3)
        self.assertEqual(self.report("sleep", status=3)["gaps"], [])
        windows = self.windows("sleep")
        offsets = [window["real_ns"] - window["mono_ns"] for window in windows]
        self.assertGreater(offsets[-1] - offsets[0], 2 * SECOND)
        self.assertEqual([window["tod"] for window in windows],
                         [window["real_ns"] for window in windows])


class Queue(harness.Case):
    def test_callers_that_wait_for_a_cpu_do_not_keep_it_online(self):
        harness.compile_c("latency_queue", self.dir)
        output = harness.guest("./latency_queue", "--parallel", cwd=self.dir).stdout
        served, moved = map(int, output.split())
        self.assertEqual(served + moved, 100)
        self.assertGreater(moved, 10)


class HighestDuty(latency.Case):
    def minute(self, *vm_options):
        """Asserts what has to hold on any guest."""
        harness.guest(latency.script(self.dir, f"""
            settings() {{
                cat /sys/devices/system/clocksource/*/current_clocksource \\
                    /proc/sys/kernel/soft_watchdog
            }}
            settings >before
            dmesg -C
            begin full --duration=60 {LENIENT} --simultaneous --width=1s --window=1s
            taskset -c 0 sh -c 'while read -r up _ </proc/uptime; do echo $up; sleep 1; done' \\
                >answers &
            finish full
            settings >after
            dmesg >log
            """), *vm_options, cwd=self.dir)

        self.assert_status("full", 0)
        self.assertIn("cut to 90% of the time", self.text("full.out"))
        self.assertEqual((self.text("before"), self.text("after")), ("tsc\n1\n", "tsc\n1\n"))
        self.assertNotRegex(self.text("log"), "(?i)lockup|stall|unstable|skew|throttl|hung")
        for cpu in self.report("full")["cpus"]:
            self.assertTrue(0.4 < cpu["coverage"] <= 0.901, cpu)
        answers = [float(line) for line in self.text("answers").split()]
        self.assertGreater(len(answers), 3)
        self.assertLess(max(b - a for a, b in zip(answers, answers[1:])), 20)

    def test_a_minute_on_every_cpu_leaves_the_log_clean_and_a_shell_answering(self):
        self.minute("--parallel")

    def test_a_minute_under_the_clocksource_watchdog_keeps_the_tsc(self):
        # Leaving out tsc=reliable turns that watchdog on. A busy host would trip it by itself,
        # so time is counted in instructions here, of 32 ns each to keep the minute short.
        # At that pace the debug kernel could not write the recording between two windows.
        shift = 3 if harness.kernel == "debug" else 5
        self.minute("--cpus", 1, *faults.INTEL,
                    "--qemu-arg=-icount", f"--qemu-arg=shift={shift},sleep=off",
                    "--qemu-arg=-append", "--qemu-arg=console=ttyS0 loglevel=5 panic=-1 oops=panic")

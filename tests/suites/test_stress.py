# SPDX-License-Identifier: GPL-2.0
"""Everything at once. scripts/vm fails the run if the kernel logs any trouble."""
import harness

SCRIPT = """
    cd /tmp
    repeat() {
        rounds=0
        until [ -e stop ] && [ $rounds -ge 2 ]; do $1; rounds=$((rounds + 1)); done
        echo "$1 $rounds"
    }
    markers() { for i in 1 2 3 4 5 6 7 8; do echo "I|$$|$i" >/dev/perf-marker; done; sleep 0.01; }
    steps() { date -s '+1 hour' >/dev/null; date -s '-1 hour' >/dev/null; sleep 0.05; }
    hotplug() {
        for state in 0 1; do echo $state >/sys/devices/system/cpu/cpu1/online; sleep 0.3; done
    }
    # Hotplug may refuse them a start, but some must have been killed at work.
    killed() {
        name=$1; shift; status=0
        rm -f $name.data
        timeout -s KILL 4 "$@" -o $name.data >/dev/null 2>&1 || status=$?
        if [ $status = 137 ] && [ -s $name.data ]; then touch $name.worked; fi
    }
    latency() { killed latency perf latency record --duration 60s; }
    recorder() {
        killed recorder perf record -a -g -F 100 --tod --markers --sample-clock=realtime \\
            -e cpu-clock -e timekeeping:clock_step -e hwlat:hwlat_result
    }
    for job in markers markers steps hotplug latency recorder; do repeat $job & done
    sleep 15
    touch stop
    wait
    ls latency.worked recorder.worked >&2

    perf record -q --tod -e marker -- perf mark survived
    perf script -F marker
    cat /proc/sys/kernel/tainted
"""


class Stress(harness.Case):
    def test_the_kernel_stays_clean_and_working(self):
        lines = harness.guest(SCRIPT, "--parallel", cwd=self.dir).stdout.splitlines()
        self.assertEqual(sorted(line.split()[0] for line in lines[:-2]),
                         ["hotplug", "latency", "markers", "markers", "recorder", "steps"])
        self.assertEqual([line.strip() for line in lines[-2:]], ["survived", "0"])

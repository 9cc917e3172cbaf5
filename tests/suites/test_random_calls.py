# SPDX-License-Identifier: GPL-2.0
"""Seeded random arguments: only documented errors, and nothing in the kernel's log."""
import harness

# For each call: the results that the seeds must reach, and others that may occur.
RESULTS = {
    "inject": ("ok EFAULT EINVAL EMSGSIZE ESRCH EXDEV ENOTTY", "EBADF"),
    "hwlat": ("ok EFAULT EINVAL EXDEV ENOTTY", "EBADF"),
    "write_marker": ("ok EFAULT EINVAL EMSGSIZE", ""),
    "map_marker": ("ok EINVAL EPERM", "ENOMEM"),
    "read_steps": ("ok EFAULT EINVAL", ""),
    "read_clock": ("ok EFAULT EINVAL", ""),
}


class RandomCalls(harness.Case):
    def test_only_documented_errors(self):
        harness.compile_c("random-calls", self.dir)
        output = harness.guest("./random-calls 1 10000 >1 & ./random-calls 2 10000; wait $!; cat 1",
                               "--parallel", cwd=self.dir).stdout
        for call, (needed, possible) in RESULTS.items():
            seen = {line.split()[1] for line in output.splitlines() if line.split()[0] == call}
            self.assertEqual(seen - set(possible.split()), set(needed.split()), call)

# SPDX-License-Identifier: GPL-2.0
"""scripts/vm keeps its promises, since every other guest test leans on them."""
import tempfile

import harness


class Vm(harness.Case):
    def test_streams_status_arguments_and_files(self):
        harness.needs_guest()
        (self.dir / "work").mkdir()
        (self.dir / "outside").write_text("kept")
        script = ('printf "%s|" "$@"; echo err >&2; id -u >uid; echo x >../outside || true; '
                  "command -v perf | xargs readlink >perf; sleep 1000 & exit 7")
        result = harness.run(harness.VM, "--user", "--", "sh", "-c", script, "sh",
                             "it's", "$HOME `id`\n", "", cwd=self.dir / "work", status=7)
        self.assertEqual(result.stdout, "it's|$HOME `id`\n||")
        self.assertRegex(result.stderr, r"\Aerr\n.*Read-only file system\n\Z")
        self.assertNotEqual(int((self.dir / "work/uid").read_text()), 0)
        self.assertEqual((self.dir / "work/perf").read_text().strip(), str(harness.PERF))
        self.assertEqual((self.dir / "outside").read_text(), "kept")

    def test_tests_see_nothing_of_the_hosts_tmp(self):
        with tempfile.TemporaryDirectory(dir="/tmp") as litter:
            harness.guest(f"mkdir {litter}; perf version", cwd=self.dir)

    def test_a_kernel_warning_fails_the_run(self):
        result = harness.guest("echo '<4>WARNING: made up by a test' >/dev/kmsg",
                               cwd=self.dir, status=125)
        self.assertIn("the kernel logged: WARNING: made up by a test", result.stderr)

    def test_a_panic_shows_the_console(self):
        result = harness.guest("true", "--append", "rdinit=/none", cwd=self.dir, status=125)
        self.assertIn("Kernel panic", result.stderr)

    def test_a_hang_ends_at_the_timeout(self):
        result = harness.guest("sleep 1000", "--timeout", "3", cwd=self.dir, status=124)
        self.assertIn("still running after 3 s", result.stderr)

    def test_bad_options_boot_nothing(self):
        for option, message in (("--cpus=0", "from 1 to 16"), ("--kernel=x", "takes stock"),
                                ("--timeout=1m", "whole seconds"), ("--usr", "unknown option")):
            self.assertIn(message, harness.guest("true", option, cwd=self.dir, status=125).stderr)

# SPDX-License-Identifier: GPL-2.0
"""`make install` and `make deb`, used as a newcomer would use them."""
import lzma
import os
import shutil
import unittest

import harness

DEBIAN_CONFIG = "/usr/src/linux-config-6.12/config.amd64_none_amd64.xz"

INIT = """#!/bin/sh
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
su - user -c 'sh -eu /job' >/result 2>&1
perf-time latency --duration 1s --hardlimit 10s >>/result 2>&1
echo "latency $?" >>/result
sync
"""

JOB = """
uname -r
perf-time record -q --tod --markers -o perf.data -- perf-time mark --span job -- sleep 0.1
perf-time script -F tod,marker
perf-time report --spans -t,
perf-time inject --compat -i perf.data -o compat.data
perf version
perf evlist -i compat.data
"""


class Install(harness.Case):
    def test_it_runs_with_the_checkout_gone(self):
        clone, prefix = self.dir / "clone", self.dir / "prefix"
        harness.run("git", "clone", f"file://{harness.TOP}", clone)
        harness.run("make", "install", f"PREFIX={prefix}", cwd=clone, timeout=3600,
                    env={"HOME": os.environ["HOME"], "MAKEFLAGS": ""})
        shutil.rmtree(clone)
        harness.run(prefix / "bin/perf", "record", "--tod", "-e", "cpu-clock:u", "-o", "perf.data",
                    "sh", "-c", "seq 3000000 >/dev/null", cwd=self.dir)
        script = harness.run(prefix / "bin/perf", "script", "-F", "tod", cwd=self.dir).stdout
        self.assertRegex(script, r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}")
        for name in ("share/man/man1/perf-latency.1", "include/perf/perf_marker.h",
                     "etc/bash_completion.d/perf"):
            self.assertTrue((prefix / name).is_file(), name)


class DebianConfiguration(harness.Case):
    """The whole of it takes hours to build, so compile only the files that the series changes."""

    def test_our_code_compiles_without_a_warning(self):
        (self.dir / ".config").write_bytes(
            lzma.open(DEBIAN_CONFIG).read() +
            (harness.TOP / "scripts/config/perf-time.config").read_bytes())
        objects = [*(f"kernel/events/{name}.o" for name in
                     ("core", "clock", "hwlat", "marker", "sample_clock")),
                   *(f"kernel/time/{name}.o" for name in
                     ("clock_steps", "posix-clock", "timekeeping"))]
        for targets in ["olddefconfig"], objects:
            harness.run("make", "-s", "-C", harness.BUILD / "linux", "ARCH=x86_64", f"O={self.dir}",
                        "KCFLAGS=-Werror", *targets, env={"MAKEFLAGS": ""})
        self.assertEqual([name for name in objects if not (self.dir / name).exists()], [])


@unittest.skipIf(os.geteuid(), "debootstrap needs root")
class Packages(harness.Case):
    def install_debian(self, root):
        sources = harness.run("apt-get", "indextargets", "--format", "$(REPO_URI)",
                              "Codename: bookworm", "Identifier: Packages").stdout.split()
        harness.run("debootstrap", "--variant=minbase", "bookworm", root, sources[0], timeout=3600)
        shutil.copytree("/etc/apt", root / "etc/apt", dirs_exist_ok=True)
        shutil.copytree(harness.BUILD / "deb", root / "debs")
        harness.run("chroot", root, "sh", "-euc", """
            apt-get update
            apt-get install -y --no-install-recommends linux-perf /debs/linux-image-*.deb \\
                /debs/perf-time_*.deb
            useradd -m user
        """, env={"DEBIAN_FRONTEND": "noninteractive"}, timeout=3600)

    def test_an_ordinary_user_runs_the_main_job_on_debian(self):
        harness.run("make", "deb", f"CONFIG={harness.BUILD}/kernel/default/.config", timeout=7200,
                    cwd=harness.TOP, env={"HOME": os.environ["HOME"], "MAKEFLAGS": ""})
        root = self.dir / "root"
        self.install_debian(root)
        (root / "job").write_text(JOB)
        (root / "init").write_text(INIT)
        (root / "init").chmod(0o755)

        # The end of init panics the kernel, which ends QEMU.
        console = harness.run(
            "qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "1024",
            "-nographic", "-no-reboot", "-nic", "none",
            "-kernel", next(root.glob("boot/vmlinuz-*")),
            "-virtfs", f"local,id=root,path={root},mount_tag=/dev/root,security_model=passthrough",
            "-append", "console=ttyS0 quiet panic=-1 tsc=reliable acpi=noirq rw init=/init "
            "root=/dev/root rootfstype=9p rootflags=trans=virtio,version=9p2000.L,cache=loose"
        ).stdout
        self.assertTrue((root / "result").exists(), console)
        self.assertRegex((root / "result").read_text(),
                         r"(?s)\A6\.12\S*-perf-time\n.*\d\d:\d\d\.\d{6} +B\|\d+\|job.*\njob,1,"
                         r".*perf version 6\.1\..*\nmarker.*latency 0\n\Z")

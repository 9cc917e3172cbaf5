# SPDX-License-Identifier: GPL-2.0
"""`make install` and `make deb`, used as a newcomer would use them."""
import lzma
import os
import re
import shutil
import unittest

import harness

DEBIAN_CONFIG = "/usr/src/linux-config-6.12/config.amd64_none_amd64.xz"
CLOUD_CONFIG = "/usr/src/linux-config-6.12/config.amd64_none_cloud-amd64.xz"
LOCAL_CERTIFICATES = "/usr/local/share/ca-certificates"

SERVICE = """[Unit]
After=systemd-user-sessions.service
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Type=oneshot
ExecStart=sh -c 'sh -eu /as-root 2>&1 | cat >/dev/ttyS1'
"""

AS_ROOT = """
su - user -c 'perf-time record --tod true' || echo refused
sysctl -q kernel.perf_event_paranoid=2
su - user -c 'sh -eu /job'
perf-time latency --duration 1s --hardlimit 10s
echo "tainted $(cat /proc/sys/kernel/tainted)"
"""

JOB = """
uname -r
perf-time record -q --tod --markers -o perf.data -- perf-time mark --span job -- sleep 0.1
perf-time script -F tod,marker
perf-time report --spans -t,
perf-time inject --compat -i perf.data -o compat.data
perf version
perf evlist -i compat.data
man -w perf-latency
"""

COMPLETE = """
. /usr/share/bash-completion/completions/perf-time
COMP_WORDS=(perf-time timel) COMP_CWORD=1
$(complete -p perf-time | grep -o '_perf')
echo $COMPREPLY
"""


def debootstrap(suite, root):
    """A new Debian, from the mirror that this machine uses."""
    mirror = harness.run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian",
                         "Identifier: Packages").stdout.split()[0]
    harness.run("debootstrap", "--variant=minbase", suite, root, mirror, timeout=3600)
    shutil.copytree("/etc/apt/apt.conf.d", root / "etc/apt/apt.conf.d", dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("docker*"))


@unittest.skipIf(os.geteuid(), "debootstrap needs root")
class Debian13(harness.Case):
    def test_the_tool_builds_installs_and_passes_its_host_tests(self):
        root = self.dir / "root"
        debootstrap("trixie", root)
        # A proxy between this machine and npm's registry may need them.
        if os.path.isdir(LOCAL_CERTIFICATES):
            shutil.copytree(LOCAL_CERTIFICATES, root / LOCAL_CERTIFICATES.lstrip("/"))
        harness.run("git", "clone", f"file://{harness.TOP}", root / "perf-time")
        # Tests make namespaces, which a plain chroot does not allow.
        harness.run("unshare", "--mount", "sh", "-euc", """
            mount --bind $0 $0
            for dir in dev proc sys; do mount --rbind /$dir $0/$dir; done
            cd $0
            mount --move . /
            chroot . sh -euc '
                apt-get install -y make
                cd perf-time
                make deps perf install test-host ALL=1
                /usr/local/bin/perf --version | grep perf-time'
        """, root, env={"DEBIAN_FRONTEND": "noninteractive", "MAKEFLAGS": ""}, timeout=7200)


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
                     "etc/bash_completion.d/perf", "lib/libperf_marker.so",
                     "lib/pkgconfig/perf_marker.pc"):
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


def cloud_config():
    """Debian's own, less the hours that debug information and unused modules take to build."""
    with lzma.open(CLOUD_CONFIG, "rt") as config:
        return re.sub(r"(?m)^(CONFIG_DEBUG_INFO\w*(?==y)|CONFIG_(?!VIRTIO_BLK=)\w+(?==m))=.$",
                      r"# \1 is not set", config.read()) + "CONFIG_DEBUG_INFO_NONE=y\n"


@unittest.skipIf(os.geteuid(), "debootstrap needs root")
class Packages(harness.Case):
    @classmethod
    def install_debian(cls, root):
        debootstrap("bookworm", root)
        shutil.copytree("/etc/apt", root / "etc/apt", dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("docker*"))
        shutil.copytree(harness.BUILD / "deb", root / "debs")
        for name, text in (("job", JOB), ("as-root", AS_ROOT), ("job.service", SERVICE),
                           ("complete", COMPLETE)):
            (root / name).write_text(text)
        # The kernel comes last: it gets an initrd only if initramfs-tools is already set up.
        harness.run("chroot", root, "sh", "-euc", """
            apt-get update
            install='apt-get install -y --no-install-recommends'
            $install systemd-sysv initramfs-tools procps man-db
            $install /debs/linux-image-*-perf-time_*.deb /debs/perf-time_*.deb
            bash /complete >/completed
            $install linux-perf
            useradd -m user
            mv /job.service /etc/systemd/system/
            systemctl add-wants multi-user.target job.service
        """, env={"DEBIAN_FRONTEND": "noninteractive"}, timeout=3600)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.dir / "config").write_text(cloud_config())
        harness.run("make", "deb", f"CONFIG={cls.dir}/config", timeout=7200, cwd=harness.TOP,
                    env={"HOME": os.environ["HOME"], "MAKEFLAGS": ""})
        root = cls.dir / "root"
        cls.install_debian(root)
        harness.run("mke2fs", "-t", "ext4", "-d", root, "disk", "2G", cwd=cls.dir)
        console = harness.run(
            "qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "1024",
            "-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio",
            "-serial", "file:result", "-drive", "file=disk,format=raw,if=virtio",
            "-kernel", next(root.glob("boot/vmlinuz-*")),
            "-initrd", next(root.glob("boot/initrd.img-*")),
            "-append", "console=ttyS0 panic=-1 tsc=reliable root=/dev/vda rw", cwd=cls.dir).stdout
        cls.result = (cls.dir / "result").read_text() or console

    def test_the_default_restriction_is_explained(self):
        self.assertRegex(self.result, r"(?s)perf_event_paranoid setting is 3.*\nrefused\n")

    def test_an_ordinary_user_runs_the_main_job(self):
        self.assertRegex(self.result, r"(?s)\n6\.12\S*-perf-time\n"
                                      r".*\d\d:\d\d\.\d{6} +B\|\d+\|job.*\njob,1,")

    def test_debians_perf_stays_and_reads_the_copy(self):
        self.assertRegex(self.result, r"(?s)perf version 6\.1\..*\nmarker:u\n")

    def test_completion_needs_no_other_perf(self):
        self.assertEqual((self.dir / "root/completed").read_text(), "timeline\n")

    def test_man_finds_our_pages(self):
        self.assertRegex(self.result, r"/man1/perf-latency\.1")

    def test_root_measures_latency_and_the_kernel_stays_clean(self):
        self.assertRegex(self.result, r"(?s)Max Latency.*\ntainted 0\n\Z")

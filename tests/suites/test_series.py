# SPDX-License-Identifier: GPL-2.0
"""The series as mails, and the scripts that keep patches/ and the work tree in step."""
import re
import shutil

import harness

BASE = harness.BUILD / "base"


@harness.lengthy
class Mails(harness.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        harness.run(harness.TOP / "scripts/series")
        cls.mails = sorted((harness.BUILD / "series").glob("*.patch"))
        cls.files = {mail: re.findall(r"^diff --git a/(\S+)", mail.read_text(), re.M)
                     for mail in cls.mails}

    def test_git_am_on_the_base_gives_the_work_tree(self):
        files = set(sum(self.files.values(), []))
        for name in files:
            if (BASE / name).exists():
                (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(BASE / name, self.dir / name)
        git = ("git", "-C", self.dir, "-c", "user.name=test", "-c", "user.email=test@localhost")
        harness.run(*git, "init")
        harness.run(*git, "add", "-Af")
        harness.run(*git, "commit", "-m", "base")
        harness.run(*git, "am", "--whitespace=error", *self.mails)
        for name in files:
            self.assertEqual((self.dir / name).read_bytes(),
                             (harness.BUILD / "linux" / name).read_bytes(), name)

    def test_no_patch_mixes_kernel_and_tool(self):
        for mail, files in self.files.items():
            self.assertEqual(len({name.startswith("tools/") for name in files}), 1, mail.name)


@harness.lengthy
class Build(harness.Case):
    def test_without_apt_what_is_missing_is_named(self):
        for name in ("awk dirname echo find nproc paste sed sort xargs"
                     " gcc git patch pkg-config xz").split():
            (self.dir / name).symlink_to(shutil.which(name))
        check = (harness.TOP / "scripts/deps", "--check", "perf")
        error = harness.run(*check, env={"PATH": f"{self.dir}"}, status=1).stderr
        self.assertEqual(re.findall(r"^  (\S+)", error, re.M), ["bison", "flex"])

    def test_the_demo_names_the_guilty_function_on_this_kernel(self):
        self.assertRegex(harness.run(harness.TOP / "scripts/demo", "host").stdout,
                         r"(To blame|And): +rebuild_index \(demo-server\)")

    def test_the_built_tool_can_archive(self):
        harness.perf("record", "-e", "cpu-clock:u", "-o", "perf.data",
                     "sh", "-c", "seq 3000000 >/dev/null", cwd=self.dir)
        harness.perf("archive", cwd=self.dir)
        self.assertIn("/seq/", harness.run("tar", "tf", self.dir / "perf.data.tar.bz2").stdout)


@harness.lengthy
class Tree(harness.Case):
    """A checkout of our scripts, with two patches on a base of two files."""

    def setUp(self):
        self.top = harness.scratch()
        shutil.copytree(harness.TOP / "scripts", self.top / "scripts")
        self.lines = [f"line {n}\n" for n in range(30)]
        self.write("upstream/Makefile", "VERSION = 6\n")
        self.write("upstream/kernel/events/core.c", "".join(self.lines))
        for directory in ("Documentation", "include", "tools"):
            (self.top / "upstream" / directory).mkdir()
        self.write("kernel/events/ours.c", "ours\n")
        self.write("patches/1-first.msg", "First\n---\nkernel/events/ours.c\n")
        self.write("patches/2-second.msg", "Second\n---\n")
        self.write("patches/1-first.diff", "")
        self.core = self.top / "build/linux/kernel/events/core.c"
        self.script("tree", env={"BASE": str(self.top / "upstream")})

    def write(self, name, text):
        (self.top / name).parent.mkdir(parents=True, exist_ok=True)
        (self.top / name).write_text(text)

    def script(self, name, *argv, env=None, **options):
        return harness.run(self.top / "scripts" / name, *argv, env=env or {"BASE": ""}, **options)

    def hook(self, after, text):
        self.core.write_text(self.core.read_text().replace(f"{after}\n", f"{after}\n{text}\n"))

    def added(self, patch):
        return re.findall(r"^\+(\w.*)", (self.top / f"patches/{patch}.diff").read_text(), re.M)

    def test_an_edit_goes_to_an_earlier_patch_beside_a_later_hook(self):
        self.hook("line 10", "late")
        self.script("refresh", "2-second")
        self.hook("late", "early")
        self.script("refresh", "1-first")
        self.assertEqual((self.added("1-first"), self.added("2-second")), (["early"], ["late"]))
        self.assertIn("line 10\nlate\nearly\nline 11\n", self.core.read_text())

    def test_an_edit_survives_a_change_of_the_patches(self):
        self.hook("line 3", "hook")
        self.script("refresh", "1-first")
        self.hook("line 20", "unsaved")
        diff = self.top / "patches/1-first.diff"
        diff.write_text(diff.read_text().replace("+hook", "+pulled"))
        self.script("tree")
        self.assertRegex(self.core.read_text(), r"(?s)line 3\npulled\n.*line 20\nunsaved\n")

    def test_nothing_is_rewritten_without_a_change(self):
        self.hook("line 3", "hook")
        self.script("refresh", "1-first")
        watched = (self.core, self.top / "build/stamp/kernel")
        dates = [path.stat().st_mtime_ns for path in watched]
        self.write("patches/3-third.msg", "Third\n---\n")
        self.script("tree")
        self.assertEqual([path.stat().st_mtime_ns for path in watched], dates)

    def test_a_base_that_does_not_fit_is_named_with_patch_and_file(self):
        self.hook("line 10", "hook")
        self.script("refresh", "2-second")
        shutil.copytree(self.top / "upstream", self.top / "other")
        self.write("other/kernel/events/core.c", "".join(self.lines).replace("line 10", "ten"))
        error = self.script("tree", env={"BASE": str(self.top / "other")}, status=1).stderr
        self.assertRegex(error, r"(?s)kernel/events/core.c: .*FAILED.*2-second.diff does not apply")

        loose = self.script("tree", env={"BASE": "", "FUZZ": "3"}).stderr
        self.assertRegex(loose, r"kernel/events/core.c: .*with fuzz")
        self.assertIn("ten\nhook\n", self.core.read_text())

    def move_to(self, text, **options):
        """Make a hook in f(), then take `text` for the base's file."""
        def base(name, source):
            shutil.copytree(self.top / "upstream", self.top / name)
            self.write(f"{name}/kernel/events/core.c", source)
            return {"BASE": str(self.top / name)}

        self.script("tree", env=base("old", "f()\n{\n 1\n 2\n 3\n 4\n 5\n 6\n 7\n}\n"))
        self.hook(" 4", " hook")
        self.script("refresh", "2-second")
        return self.script("tree", env=base("new", text), **options).stderr

    def test_a_hook_follows_its_context_within_its_function(self):
        self.move_to("f()\n{\n 1\n two\n 3\n 4\n 5\n 6\n seven\n}\n")
        self.assertIn(" 4\n hook\n 5\n", self.core.read_text())

    def test_a_hook_does_not_stray_into_another_function(self):
        error = self.move_to("f()\n{\n}\ng()\n{\n 1\n two\n 3\n 4\n 5\n 6\n seven\n}\n", status=1)
        self.assertIn("2-second: a hook has strayed into: g", error)

    def test_a_newer_base_takes_its_ports_hooks(self):
        self.hook("line 3", "old")
        self.script("refresh", "1-first")
        self.write("patches/7.3/1-first.diff",
                   (self.top / "patches/1-first.diff").read_text().replace("+old", "+ported"))
        for major, minor, hook in ((7, 2, "old"), (7, 3, "ported"), (7, 10, "ported")):
            other = shutil.copytree(self.top / "upstream", self.top / f"linux-{major}.{minor}")
            (other / "Makefile").write_text(f"VERSION = {major}\nPATCHLEVEL = {minor}\n")
            self.script("tree", env={"BASE": str(other)})
            self.assertIn(f"line 3\n{hook}\nline 4\n", self.core.read_text())

    def test_a_ports_series_leaves_out_all_of_the_tool(self):
        self.hook("line 3", "hook")
        self.script("refresh", "1-first")
        tool = "tools/perf/a.c", "tools/build/feature/test-a.c", "tools/include/uapi/a.h"
        for name in tool:
            self.write(name, "ours\n")
        self.write("patches/2-second.msg", "\n".join(("Second", "---", *tool, "")))
        self.write("patches/7.3/1-first.diff", (self.top / "patches/1-first.diff").read_text())
        self.write("patches/7.3/cover-letter", "Port\n")
        other = shutil.copytree(self.top / "upstream", self.top / "linux-7.3")
        (other / "Makefile").write_text("VERSION = 7\nPATCHLEVEL = 3\n")
        self.write("gitconfig", "[user]\nname = test\nemail = test@example.org\n")
        self.script("series", env={"BASE": str(other),
                                   "GIT_CONFIG_GLOBAL": str(self.top / "gitconfig")})
        self.assertEqual([mail.name for mail in self.top.glob("build/series/*.patch")],
                         ["0001-First.patch"])

# SPDX-License-Identifier: GPL-2.0
"""What can be said of markers without a guest: the header's builds, parsing and refusals."""
import shutil

from harness import TOP, Case, perf, run

USES_EVERY_CALL = """
#include <perf/perf_marker.h>
#include <perf/perf_marker.h>
int other(void);
int main(int argc, char **argv)
{
    perf_marker("text");
    perf_markerf("no arguments");
    perf_markerf("%d", argc);
    perf_marker_begin(argv[0]);
    perf_marker_counter("name", argc);
    perf_marker_async_begin("name", 1);
    perf_marker_async_end("name", 1);
    return perf_marker_end() + other();
}
"""
USES_ONE = """
#include <perf/perf_marker.h>
int other(void);
int other(void) { return perf_marker_enabled() * 0; }
"""


class HeaderBuilds(Case):
    def build(self, compiler, *flags, main=USES_EVERY_CALL, status=0):
        if not shutil.which(compiler):
            self.skipTest(f"{compiler} is not installed")
        (self.dir / "main.c").write_text(main)
        (self.dir / "other.c").write_text(USES_ONE)
        return run(compiler, *flags, "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion",
                   "-Werror", "-I", TOP / "tools/perf/include", "main.c", "other.c",
                   cwd=self.dir, status=status)

    def check(self, compiler, *flags):
        for level in "-O0", "-O2":
            self.build(compiler, level, *flags)
            run(self.dir / "a.out")

    def test_gcc_c99(self):
        self.check("gcc", "-std=c99")

    def test_clang_c99(self):
        self.check("clang", "-std=c99")

    def test_gcc_cxx(self):
        self.check("g++", "-x", "c++", "-std=c++11")

    def test_clang_cxx(self):
        self.check("clang++", "-x", "c++", "-std=c++20")

    def test_lto_and_fortify(self):
        self.build("gcc", "-O2", "-flto", "-D_FORTIFY_SOURCE=2", "-D_GNU_SOURCE")
        run(self.dir / "a.out")

    def test_a_library_exports_none_of_it(self):
        self.build("gcc", "-O2", "-shared", "-fPIC")
        self.assertNotIn("perf_marker", run("nm", "-D", self.dir / "a.out").stdout)

    def test_formats_are_checked(self):
        result = self.build("gcc", main=USES_EVERY_CALL.replace("%d", "%s"), status=1)
        self.assertIn("-Werror=format", result.stderr)


class Refusals(Case):
    def test_mark(self):
        for argv, status, message in [
            ([], 129, "No text given"),
            (["--span", "job"], 129, "needs a command"),
            (["--counter", "jobs"], 129, "needs a name and a value"),
            (["--counter", "--span", "job", "true"], 129, "not both"),
            (["--counter", "jobs", "1,5"], 1, "decimal value"),
            (["--counter", "jobs", "x|1"], 1, "decimal value"),
            (["x" * 4096], 1, "4096 bytes long, and the limit is 4095"),
            (["--span", "x" * 4095, "true"], 1, "the limit is 4095"),
        ]:
            with self.subTest(message):
                self.assertIn(message, perf("mark", *argv, status=status).stderr)

    def test_a_tracepoint_may_still_be_called_marker(self):
        result = perf("record", "--dry-run", "-e", "no_such_system:marker", status=129)
        self.assertIn("no_such_system/marker", result.stderr)

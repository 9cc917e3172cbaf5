# SPDX-License-Identifier: GPL-2.0
"""What perf timeline writes for other programs, from a recording made on the host."""
import json
import re
import shutil
import tempfile
import time

from harness import Case, compile_c, lengthy, node_packages, perf, run
from timeline_output import wall_ns


@lengthy
class Exports(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        server = compile_c("timeline_server", cls.dir)
        perf("record", "--tod", "--markers", "-g", "-e", "cpu-clock:u", "-F", "1000",
             "-o", "perf.data", server, cwd=cls.dir)

    def open_in_firefox_profiler(self, path):
        """Returns a function that puts a question to the profiler's own client."""
        # The client's socket needs a short path.
        sessions = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, sessions)
        client = node_packages() / "node_modules/.bin/profiler-cli"

        def ask(*argv, **options):
            return run(client, *argv, **options, env={
                "PROFILER_CLI_NO_SYMBOLICATE": "1", "PROFILER_CLI_SESSION_DIR": sessions})

        # It waits only half a second for its server to start, which starts all the same.
        ask("load", path, status=None)
        self.addCleanup(ask, "stop", "--all")
        deadline = time.monotonic() + 120
        while ask("thread", "list", status=None).returncode and time.monotonic() < deadline:
            time.sleep(0.2)
        threads = json.loads(ask("thread", "list", "--json").stdout)["threads"]
        ask("thread", "select", ",".join(thread["threadHandle"] for thread in threads))
        return lambda *argv: json.loads(ask(*argv, "--json").stdout)

    def test_the_firefox_profiler_sees_what_perf_report_sees(self):
        perf("timeline", "-i", "perf.data", "--log", "server.log", "--csv", "memory.csv",
             "--format", "firefox", "-o", "profile.json", cwd=self.dir)
        ask = self.open_in_firefox_profiler(self.dir / "profile.json")
        report = perf("report", "--stdio", "-n", "--no-children", "-g", "none", "--sort", "sym",
                      "-i", self.dir / "perf.data").stdout
        samples = report.split("of event 'cpu-clock")[1].split("# Samples:")[0]
        rows = [(name, int(count)) for count, name in re.findall(r"% +(\d+) +\S+ (\S+)", samples)]

        functions = ask("thread", "functions", "--limit", "1000")["functions"]
        self.assertEqual(sum(function["selfSamples"] for function in functions),
                         sum(count for _, count in rows))
        self.assertEqual((functions[0]["name"], functions[0]["selfSamples"]), rows[0])
        serve, = (function for function in functions if function["name"] == "serve")
        self.assertGreater(serve["totalSamples"], rows[0][1])

        markers = {kind["markerName"]: kind for kind in ask("thread", "markers")["byType"]}
        self.assertEqual((markers["log"]["count"], markers["served"]["count"]), (16, 16))
        self.assertIn("resident (MiB)", markers)
        self.assertIn("GET /report", [span["label"] for span in markers["span"]["topMarkers"]])

        first = perf("timeline", "-i", "perf.data", "--log", "server.log", "--csv", "memory.csv",
                     cwd=self.dir).stdout[:29]
        self.assertEqual(ask("profile", "meta")["startTime"], wall_ns(first) // 10**6)

    def test_each_format_tells_of_a_cut(self):
        whole = (self.dir / "perf.data").read_bytes()
        (self.dir / "cut.data").write_bytes(whole[:len(whole) // 2])
        for name in ("text", "trace-json", "firefox", "svg"):
            with self.subTest(name):
                whole, cut = (perf("timeline", "-i", self.dir / file, "--format", name).stdout
                              for file in ("perf.data", "cut.data"))
                self.assertNotIn("cut off", whole)
                self.assertIn("cut off", cut)

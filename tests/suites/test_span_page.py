# SPDX-License-Identifier: GPL-2.0
"""perf report --slowest -o: the file, and what a browser shows of it."""
import json
import shutil

from harness import TOP, Case, compile_c, lengthy, node_packages, perf, run
from span_recording import MS, Program, Recording

NAME = "</h2><img src=x><script>alert(1)</script>&amp; \x1b"
TAGS = set("h1 h2 h3 p pre span b div section details summary svg g text rect title path".split())
FLAME_WIDTH = 550


@lengthy
class Page(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        program = Program(cls.dir, "serve", "parse", "rebuild")
        program.path = program.path.rename(cls.dir / "<i>app")
        recording = Recording(program, switches=True, callchains=True)
        for begin in range(0, 100 * MS, 5 * MS):
            recording.span(begin, begin + 4 * MS, 101, NAME, "serve;parse")
        recording.span(100 * MS, 200 * MS, 101, NAME)
        recording.work(100 * MS, 110 * MS, 101, "serve;parse")
        recording.work(110 * MS, 170 * MS, 101, "serve;rebuild")
        recording.away(170 * MS, 200 * MS - 1, 101)
        recording.marker(201 * MS, 101, "B|100|unended")
        cls.data = recording.save(cls.dir / "perf.data")

    def report(self, *argv, data=None, **options):
        return perf("report", "-i", data or self.data, *argv, cwd=self.dir, **options)

    def show(self, data, count):
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        if not chromium or not shutil.which("npm"):
            self.skipTest("needs chromium and npm")
        path = data.with_suffix(".html")
        self.assertEqual(self.report("--slowest", count, "-o", path, data=data).stdout, "")
        (page,) = json.loads(run("node", TOP / "tests/browser/open-page.mjs", node_packages(),
                                 chromium, path).stdout)
        self.assertEqual((page["complaints"], page["requests"]), ([], [path.as_uri()]))
        self.assertLessEqual(set(page["tags"]), TAGS)

        text = self.report("--slowest", count, data=data).stdout
        for span in page["spans"]:
            self.assertIn("\n".join([span["title"], *span["verdict"], "", span["figures"]]), text)
        return page

    def test_the_pictures_are_to_scale_and_names_stay_text(self):
        page = self.show(self.data, "2")
        self.assertIn("open at the end of the recording: 1", page["notes"])
        slow, usual = page["spans"]
        self.assertEqual(slow["title"], "1. " + NAME.replace("\x1b", r"\x1b"))

        def shares(flame):
            return {box["title"].split(" in ")[-1].split(" (")[0]:
                    round(100 * box["width"] / FLAME_WIDTH) for box in flame["boxes"]}

        typical = {"running": 100, "serve": 100, "parse": 100}
        self.assertEqual([shares(flame) for flame in slow["flames"] + usual["flames"]],
                         [{"running": 70, "serve": 70, "parse": 10, "rebuild": 60, "blocked": 30},
                          typical, typical, typical])
        self.assertEqual(slow["flames"][1]["label"], "Typical: 4.000 ms")
        self.assertEqual([(box["title"], round(box["width"] / 90))
                          for box in slow["threads"][0]["boxes"]],
                         [("sampled in parse (<i>app)", 1), ("sampled in rebuild (<i>app)", 6)])

    def test_a_chain_of_wake_ups(self):
        data = self.dir / "chain.data"
        if "--waits: " in perf("record", "--markers", "--waits=target", "--tod", "-e", "cpu-clock",
                               "--call-graph", "dwarf,2048", "-F", "500", "-o", data,
                               compile_c("wait-server", self.dir), "chain").stderr:
            self.skipTest("recording wake-ups needs root")
        spans = self.show(data, "2")["spans"]
        (span,) = [span for span in spans if "request 21" in span["title"]]

        widest = [max(lane["boxes"], key=lambda box: box["width"]) for lane in span["threads"]]
        self.assertEqual([lane["label"].split()[0] for lane in span["threads"][:3]],
                         ["wait-server", "relay", "batch"])
        self.assertIn("pipe or child in read_reply", widest[0]["title"])
        self.assertIn("lock in lock_table", widest[1]["title"])
        self.assertIn("running in sort_table (wait-server)",
                      [box["title"] for box in span["threads"][2]["boxes"]])
        for waiter, waker in zip(widest[:2], widest[1:]):
            self.assertTrue(any(abs(arrow["x"] + 4 - waiter["right"]) < 2 and
                                waiter["top"] < arrow["top"] < waiter["bottom"] and
                                waker["top"] < arrow["bottom"] < waker["bottom"]
                                for arrow in span["arrows"]), span["arrows"])
        self.assertTrue(any("read_reply" in box["title"] and "blamed" in box["class"]
                            for box in span["flames"][0]["boxes"]))

    def test_it_is_no_more_readable_than_its_recording(self):
        for mode in (0o644, 0o600):
            self.data.chmod(mode)
            self.report("--slowest=1", "-o", "mode.html", umask=0o022)
            self.assertEqual((self.dir / "mode.html").stat().st_mode & 0o777, mode)

    def test_it_tells_of_a_cut(self):
        cut = self.dir / "cut.data"
        cut.write_bytes(self.data.read_bytes()[:5000])
        page = self.report("--slowest=1", "-o", "-", data=cut).stdout
        self.assertRegex(page, r'(?s)^<!DOCTYPE.*id="notes">[^\n]*cut off.*</html>\n$')

    def test_a_refusal_changes_no_file(self):
        (self.dir / "link").symlink_to(self.data)
        (self.dir / "app.log").write_text("2026-03-14T12:00:00.1Z took=1ms\n")
        (self.dir / "kept.html").write_text("kept")

        def files():
            return {path: path.read_bytes() for path in self.dir.iterdir() if path.is_file()}

        before = files()
        for argv, message in (
                (["--slowest=1", "-o", "link"], "also an input"),
                (["--slowest=1", "--log", "app.log", "--match", "took=(?<took>.*)", "-o",
                  "app.log"], "also an input"),
                (["--slowest=1", "--span", "none", "-o", "kept.html"], "None of the"),
                (["--slowest=1", "-o", "no/such.html"], "Cannot write no/such.html"),
                (["--slowest=1", "-o", "/dev/full"], "No space left"),
                (["-o", "kept.html"], "needs --slowest")):
            result = self.report(*argv, status=None)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(message, result.stderr)
        self.assertEqual(files(), before)

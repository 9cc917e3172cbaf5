# SPDX-License-Identifier: GPL-2.0
"""A PostgreSQL of the test's own: in a scratch directory, as nobody, on a Unix socket."""
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import harness

NOBODY = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"


class Case(harness.Case):
    """`bin` has the programs, and `dir` the database and the socket."""

    @classmethod
    def setUpClass(cls):
        initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if not initdb or os.geteuid():
            raise unittest.SkipTest("needs PostgreSQL, and root")
        cls.bin = initdb.parent
        cls.dir = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.dir)
        os.chown(cls.dir, 65534, 65534)
        harness.run(*NOBODY, initdb, "-N", "-U", "test", "db", cwd=cls.dir)

    def start(self, *argv, **options):
        process = subprocess.Popen([str(word) for word in argv], cwd=self.dir, text=True,
                                   env=harness.environment(), **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def server(self, *settings):
        """The command line of one that logs every statement on stderr."""
        settings = "log_min_duration_statement=0", "fsync=off", *settings
        return (*NOBODY, self.bin / "postgres", "-D", "db", "-k", self.dir, "-h", "",
                *(word for setting in settings for word in ("-c", setting)))

    def psql(self):
        return self.bin / "psql", "-XqAt", "-h", self.dir, "-U", "test", "postgres"

    def wait_until(self, query):
        deadline = time.monotonic() + 120
        while harness.run(*self.psql(), "-c", query, status=None).stdout != "t\n":
            self.assertLess(time.monotonic(), deadline, query)
            time.sleep(0.05)

    def stop(self):
        """By a signal to the process, as the pid file is of no use outside its namespace."""
        self.wait_until("select true")
        harness.run(*self.psql(), "-c", "copy (select) to program 'kill -INT "
                    "$(head -1 postmaster.pid)'", status=None)

# SPDX-License-Identifier: GPL-2.0
"""What needs no guest: the unit tests, and a recording in the first format."""
import unittest

import harness


class Units(unittest.TestCase):
    def test_clock_map(self):
        harness.perf_test("Clock map")

    def test_wall_format(self):
        harness.perf_test("Wall time format")

    def test_anchors(self):
        harness.perf_test("Clock anchors")

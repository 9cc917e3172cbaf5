# SPDX-License-Identifier: GPL-2.0
"""The series' kselftests on the booted kernel, as 64-bit and as 32-bit programs."""
import kselftest


class Native(kselftest.Suite):
    pass


class Compat32(kselftest.Suite):
    cflags = ("-m32", "-static", "-Wno-pointer-to-int-cast")

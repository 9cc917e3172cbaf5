# SPDX-License-Identifier: GPL-2.0
"""marker_overlap.py asyncio|threads: two requests overlap. One compresses, and one only waits.

Prints each one's name, and the least and the most that it can have taken, in nanoseconds.
"""
import asyncio
import contextlib
import os
import sys
import threading
import time
import zlib

import perf_marker


@contextlib.contextmanager
def timed(name, bounds):
    start = time.monotonic_ns()
    yield
    bounds.setdefault(name, []).append(time.monotonic_ns() - start)


def compress():
    junk, end = os.urandom(100000), time.thread_time() + 0.2
    while time.thread_time() < end:
        zlib.compress(junk)


async def with_asyncio(bounds):
    began, done = asyncio.Event(), asyncio.Event()

    async def subtask():
        compress()

    async def computes():
        with timed("computes", bounds), perf_marker.span("computes"), timed("computes", bounds):
            await began.wait()
            await asyncio.create_task(subtask())
        done.set()

    @perf_marker.span("waits")
    async def waits():
        with timed("waits", bounds):
            began.set()
            await done.wait()
            await asyncio.sleep(0.2)

    with timed("waits", bounds):
        await asyncio.gather(computes(), waits())


def with_threads(bounds):
    @perf_marker.span("computes")
    def computes():
        with timed("computes", bounds):
            compress()

    thread = threading.Thread(target=computes)
    with timed("waits", bounds), perf_marker.span("waits"), timed("waits", bounds):
        with timed("computes", bounds):
            thread.start()
            thread.join()
        time.sleep(0.2)


bounds = {}
if sys.argv[1] == "asyncio":
    asyncio.run(with_asyncio(bounds))
else:
    with_threads(bounds)
for name, pair in bounds.items():
    print(name, *sorted(pair))

# SPDX-License-Identifier: GPL-2.0
"""Stalls and NMIs, made from outside a running guest."""
import json
import os
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import harness

# The guest's SMI counter exists only on an Intel model.
INTEL = ("--qemu-arg", "-cpu", "--qemu-arg", "Nehalem")


class Machine:
    """The QEMU that was started in `directory`."""

    def __init__(self, directory):
        self.directory = Path(directory)

    def stall(self, seconds):
        """Stop every CPU. Returns when, and for how long at least, in nanoseconds."""
        pid = int((self.directory / "qemu.pid").read_text())
        os.kill(pid, signal.SIGSTOP)
        try:
            while not self.stopped(pid):
                time.sleep(0.0005)
            start = time.monotonic_ns()
            time.sleep(seconds)
            return start, time.monotonic_ns() - start
        finally:
            os.kill(pid, signal.SIGCONT)

    @staticmethod
    def stopped(pid):
        try:
            return all(stat.read_text().rpartition(") ")[2][0] == "T"
                       for stat in Path(f"/proc/{pid}/task").glob("*/stat"))
        except (FileNotFoundError, ProcessLookupError):  # a thread has just ended
            return False

    def connect(self, name):
        """A connection to one of QEMU's sockets."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(60)
        directory = os.open(self.directory, os.O_PATH)  # a socket's path has to be short
        connection.connect(f"/proc/self/fd/{directory}/{name}")
        os.close(directory)
        return connection

    def nmi(self):
        """Send CPU 0 an NMI. Returns when, in nanoseconds."""
        with self.connect("qmp") as qmp, qmp.makefile("rw") as stream:
            for command in "qmp_capabilities", "inject-nmi":
                print(json.dumps({"execute": command}), file=stream, flush=True)
                while "return" not in json.loads(stream.readline()):
                    pass
        return time.monotonic_ns()


def repeat(action, count, period, delay=0.0):
    """Call `action` on a schedule that does not drift, until it returns None."""
    start = time.monotonic() + delay
    results = []
    for i in range(count):
        time.sleep(max(0, start + i * period - time.monotonic()))
        if (result := action()) is None:
            break
        results.append(result)
    return results


def inject(script, cues, *vm_options, cwd):
    """Run a guest. When it prints "cue NAME", call cues[NAME](machine), then create NAME.done.

    Returns what each call returned, by name.
    """
    command = harness.vm_command(script, "--pidfile", "qemu.pid", "--qmp", "qmp", *vm_options)
    machine, results, errors = Machine(cwd), {}, []
    with subprocess.Popen(command, cwd=cwd, env=harness.environment(), text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as guest:
        drain = threading.Thread(target=lambda: errors.append(guest.stderr.read()))
        drain.start()
        try:
            for line in guest.stdout:
                if line.startswith("cue "):
                    name = line.split()[1]
                    results[name] = cues[name](machine)
                    (machine.directory / f"{name}.done").touch()
        except BaseException:
            guest.terminate()
            raise
        finally:
            drain.join()
    if guest.returncode:
        raise AssertionError(f"the guest exited with {guest.returncode}\n{errors[0][-6000:]}")
    return results

import subprocess
import sys

SCRIPT = """
import time
from hlsl_linalg.server.protocol.interrupts import Interrupted, Interrupter

__name__ = "hlsl_linalg.work"

def spin():
    end = time.monotonic() + 20
    while time.monotonic() < end:
        pass

class Garbage:
    def __del__(self):
        spin()

def work():
    Garbage()
    spin()

try:
    Interrupter().run(work, lambda: True, lambda: True)
except Interrupted:
    print("stopped")
"""


def test_an_interruption_that_a_finalizer_swallows_is_repeated():
    assert subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True).stdout == "stopped\n"

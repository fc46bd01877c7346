"""Ending a process with its parent, however the parent ends.

`python -m geovec.server.parent_watch COMMAND…` runs a command, and kills it when standard input closes.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable


def when_input_closes(action: Callable[[], object]) -> None:
    """The system closes a parent's end of the pipe even if the parent is killed."""

    # On Windows, numpy's DLLs look at standard input as they load, and hang while a thread is reading it. So the
    # pipe moves to a descriptor of its own.
    pipe = os.dup(sys.stdin.fileno())
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def watch() -> None:
        while os.read(pipe, 1024):
            pass
        action()

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    when_input_closes(child.kill)
    sys.exit(child.wait())

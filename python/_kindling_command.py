"""The wheel's `kindling` command. It is outside the package, which a rank then need not import."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("kindling") / "bin" / "kindling"
    if not program.exists():
        sys.exit("kindling: this wheel was built with KINDLING_ENABLE_IO=OFF, and has no program")
    # Python ignores these, and the program would inherit that.
    for each in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(each, signal.SIG_DFL)
    os.execv(program, ["kindling", *sys.argv[1:]])

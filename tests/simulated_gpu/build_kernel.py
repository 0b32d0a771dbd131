"""build_kernel.py COMPILER MODULE.ptx KERNEL LIBRARY: compiles one kernel for the host."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from translate import translate

FLAGS = "-std=c++20 -O1 -w -shared -fPIC -fwrapv -fno-strict-aliasing -ffp-contract=off -fno-math-errno -march=native"


def main(compiler: str, module: str, kernel: str, library: str) -> None:
    source = translate(Path(module).read_text(), kernel)
    # By its text, so that a change to one kernel of a module does not rebuild the others.
    built = Path(library).with_name(hashlib.sha256(source.encode()).hexdigest() + ".so")
    own = f"{library}.{os.getpid()}"
    if not built.exists():
        command = [compiler, *FLAGS.split(), f"-I{Path(__file__).parent}", "-xc++", "-", "-o", own]
        subprocess.run(command, input=source, text=True, check=True)
        os.replace(own, built)
    os.symlink(built.name, own)
    os.replace(own, library)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""`python -m spirula` runs the program, for where its folder is not on `PATH`."""

import os
import signal
import subprocess
import sys

from ._program import program_path


def main() -> None:
    command = [str(program_path()), *sys.argv[1:]]
    if sys.platform == "win32":
        # Windows cannot replace a process. Ctrl-C reaches the program too, which decides.
        signal.signal(signal.SIGINT, lambda *_: None)
        status = subprocess.call(command)
        # An exit status there has 32 bits, which Python takes only as a signed number.
        sys.exit(status - (1 << 32) if status >= 1 << 31 else status)
    else:
        os.execv(command[0], command)


if __name__ == "__main__":
    main()

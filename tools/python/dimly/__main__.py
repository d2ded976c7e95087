"""The `dimly` command, which hands its process over to the program in this folder."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "dimly")
    if sys.platform == "win32":
        # There, `execv` would return to the shell before the program has ended.
        import subprocess

        sys.exit(subprocess.call([program + ".exe", *sys.argv[1:]]))
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["dimly", *sys.argv[1:]])


if __name__ == "__main__":
    main()

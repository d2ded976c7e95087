"""The `dimly` command, which hands its process over to the program in this folder."""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "dimly"), ["dimly", *sys.argv[1:]])


if __name__ == "__main__":
    main()

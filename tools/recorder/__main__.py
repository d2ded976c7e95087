"""Lets the directory run as a program: python tools/recorder."""

import sys
from pathlib import Path

if not __package__:
    sys.path[0] = str(Path(__file__).resolve().parent.parent)

from recorder.cli import main

sys.exit(main())

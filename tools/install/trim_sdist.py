"""Takes the tests, docs and data of the wrapped libraries out of the sdist. meson runs it."""

import os
import shutil
from pathlib import Path

NEEDED = {"include", "src", "contrib", "contrib/minizip"}

for recipe in Path(os.environ["MESON_PROJECT_DIST_ROOT"]).glob("subprojects/*/meson.build"):
    library = recipe.parent
    for path in [*library.glob("contrib/*"), *library.iterdir()]:
        if path.is_dir() and path.relative_to(library).as_posix() not in NEEDED:
            shutil.rmtree(path)

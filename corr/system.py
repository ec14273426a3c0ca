"""What differs from one operating system to the next."""

import os
import sys


def is_windows() -> bool:
    return sys.platform == "win32"


def find_program(name: str) -> str:
    """A program's full path. Raises `FileNotFoundError`.

    Windows looks in the current folder first, and so may a PATH; an opponent can commit there.
    """
    file = f"{name}.exe" if is_windows() else name
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.isfile(path := os.path.join(folder, file)) and os.access(path, os.X_OK):
            return path
    raise FileNotFoundError(name)

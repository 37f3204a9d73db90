"""Files that hold a secret."""

import stat
from pathlib import Path

from node.errors import SparsefieldError


def check_private(path: Path) -> None:
    if path.stat().st_mode & stat.S_IROTH:
        raise SparsefieldError(
            f"it holds a secret, and every user can read it. Run: chmod o-rwx {path}"
        )

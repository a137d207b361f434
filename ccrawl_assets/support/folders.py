"""The files under a folder."""

import os
from pathlib import Path

from ccrawl_assets.support.errors import UsageError


def files_under(folder: Path) -> list[Path]:
    """At any depth and through links, without hidden ones. A file that several links lead to is listed once."""

    def refuse(error: OSError) -> None:
        raise UsageError(f"Cannot list {error.filename}: {error.strerror}.")

    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        ancestors = {os.path.realpath(above) for above in (Path(parent), *Path(parent).parents)}
        folders[:] = [n for n in folders if n[0] != "." and os.path.realpath(os.path.join(parent, n)) not in ancestors]
        found += (Path(parent, name) for name in names if name[0] != ".")
    home, chosen = folder.resolve(), dict[tuple[Path, str], Path]()
    resolved = ((path.resolve(), path) for path in found)
    # A file's own path comes before any link to it, so a new link renames nothing.
    for real, path in sorted(resolved, key=lambda pair: (pair[0] != home / pair[1].relative_to(folder), str(pair[1]))):
        chosen.setdefault((real, path.suffix.lower()), path)
    return sorted(chosen.values())

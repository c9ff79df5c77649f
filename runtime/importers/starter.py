"""Writing the first files of a new bot."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from budwood.dsl.errors import InputError
from budwood.runtime.model.files import StrPath, write_whole


def write_project(
    folder: StrPath,
    files: Mapping[str, bytes],
    *,
    force: bool = False,
    remedy: str = "choose another folder",
) -> list[Path]:
    """Write files by name, unless one of them exists already."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(folder, "is a file, not a folder")
    paths = [folder / name for name in files]
    for path in paths:
        if not force and (path.exists() or path.is_symlink()):
            raise InputError(path, f"exists already, so nothing was written; {remedy}")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for path, content in zip(paths, files.values(), strict=True):
            drafts.enter_context(write_whole(path)).write(content)
    return paths

"""Reading users' text files, and writing results so that a failure never leaves half of one."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uav_core.errors import InputError

MAX_TEXT_BYTES = 200_000_000


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """The file's text, as UTF-8 with or without a byte-order mark."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes / 1e6:g} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: 'CSV UTF-8').") from error


def check_writable(folder: Path) -> None:
    """Fail before the work rather than after it."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(
            f"Cannot write into {folder}: {existing} is {'read-only' if existing.is_dir() else 'a file, not a folder'}."
        )


def publish(file: Path, destination: Path) -> None:
    """Rename a file once its content is on the disk, so that a power cut cannot leave it empty."""
    with file.open("r+b") as opened:
        os.fsync(opened)
    file.replace(destination)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files replace their namesakes in `folder` only once all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".writing-", dir=folder))
    try:
        yield scratch
        for file in sorted(path for path in scratch.rglob("*") if path.is_file()):
            destination = folder / file.relative_to(scratch)
            destination.parent.mkdir(parents=True, exist_ok=True)
            publish(file, destination)
    finally:
        shutil.rmtree(scratch)

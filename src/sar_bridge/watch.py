"""Keeps up with SAR files that appear, change and go during a mission, and reads none that is half written."""

import fcntl
import math
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from sar_bridge.passes import PassFile, Reading, find_passes, read_pass, together
from uav_core.errors import InputError
from uav_core.settings import SarSettings

_QUIET_S = 1.0
_CUT_LINE_QUIET_S = 5.0  # for a table whose last line has no end, and so may lack digits
_TABLES = (".csv", ".tsv", ".txt")
State = tuple[object, ...]


@dataclass
class _Watched:
    state: State
    since_s: float
    tried: State | None = None
    reading: Reading | None = None  # the last that could be used
    trouble: str | None = None


class Watch:
    def __init__(self, settings: SarSettings) -> None:
        self.needs: list[str] = []  # what it waits for
        self.refused = 0
        self._settings = settings
        self._watched: dict[Path, _Watched] = {}

    def look(self, now_s: float) -> Reading | None:
        """All passes, if they have changed."""
        try:
            return self._look(now_s)
        except (InputError, OSError) as error:
            self.needs = [f"usable SAR files. {error}"]
            return None

    def _look(self, now_s: float) -> Reading | None:
        files = find_passes(self._settings)
        # A folder that is gone as a whole, such as an unplugged drive, takes no cues with it.
        gone = [path for path in self._watched if path.parent.is_dir() and path not in {file.path for file in files}]
        changes = sum(self._watched.pop(path).reading is not None for path in gone)
        there = [file for file in files if file.path.is_file()]
        changes += sum(self._read_if_whole(file, now_s) for file in there)
        self.needs = [f"the file {file.path.absolute()}" for file in files if file not in there]
        self.needs += [each.trouble for each in self._watched.values() if each.trouble]
        if not files:
            folders = ", ".join(map(str, self._settings.file))
            self.needs = [f"a SAR file in {folders}" if folders else "a SAR pass (restart with the setting sar.file)"]
        return together([each.reading for each in self._watched.values() if each.reading]) if changes else None

    def _read_if_whole(self, file: PassFile, now_s: float) -> bool:
        parts = [path for path in (file.path, file.sidecar) if path.is_file()]
        state = (file.name, *((path.stat().st_size, path.stat().st_mtime_ns) for path in parts))
        age_s = max(time.time() - max(path.stat().st_ctime for path in parts), 0)
        watched = self._watched.setdefault(file.path, _Watched(state, now_s - age_s))
        if state != watched.state:
            watched.state, watched.since_s = state, now_s
        if state == watched.tried:
            return False
        try:
            if now_s - watched.since_s < _quiet_s(file.path) or any(map(_is_being_written, parts)):
                watched.trouble = f"{file.path} to be written to its end"
                return False
            watched.tried = state
            watched.reading, watched.trouble = read_pass(file), None
        except (InputError, OSError) as error:
            self.refused += 1
            watched.tried, watched.trouble = state, f"a usable SAR file. {error}"
        return watched.trouble is None


def _quiet_s(path: Path) -> float:
    if not path.stat().st_size:
        return math.inf
    if path.suffix.lower() not in _TABLES:
        return _QUIET_S  # the other formats show it when they are cut short
    with path.open("rb") as file:
        file.seek(path.stat().st_size - 1)
        return _QUIET_S if file.read(1) in (b"\n", b"\r") else _CUT_LINE_QUIET_S


def _is_being_written(path: Path) -> bool:
    """Linux refuses a read lease on a file that is open for writing. It tells only the file's owner."""
    with path.open("rb") as file:
        try:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # should a writer come now, SIGIO would end this process
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False

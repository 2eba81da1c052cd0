"""Gazebo as a child process that cannot outlive its parent."""

import re
import shutil
import subprocess
from pathlib import Path

from uav_core.errors import InputError

_OLDEST = 8  # Harmonic
_HOW_TO_INSTALL = "On Jazzy: sudo apt install ros-jazzy-ros-gz, then source ROS again. Otherwise see docs/gazebo.md."
_DIES_WITH_PARENT = ("setpriv", "--pdeathsig", "KILL")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_ERROR = re.compile(r"(?:\[Err\]|\[error\]|^Error) \[[^]]*\] *(.+)", re.MULTILINE)


def gazebo_version() -> int:
    """The major version of `gz sim`. Gazebo Classic has a `gz` too, but no `sim`."""
    said = shutil.which("gz") and subprocess.run(["gz", "sim", "--versions"], capture_output=True, text=True).stdout
    found = re.match(r"(\d+)\.\d+", said or "")
    if not found or int(found[1]) < _OLDEST:
        raise InputError(f"Gazebo Harmonic or later ('gz sim') is not installed. {_HOW_TO_INSTALL}")
    return int(found[1])


def python_bindings(version: int) -> tuple[str, str]:
    """The names of gz.transport and gz.msgs, which bear their own versions before Jetty."""
    return (f"gz.transport{version + 5}", f"gz.msgs{version + 2}") if version < 10 else ("gz.transport", "gz.msgs")


class Server:
    """It starts paused. What it prints goes to `gazebo.log` beside the world."""

    def __init__(self, world: Path, start_s: float, gui: bool) -> None:
        self._log = world.with_name("gazebo.log")
        commands = [["-s", "--headless-rendering", "--initial-sim-time", f"{start_s:g}", world.name], ["-g"]]
        with self._log.open("wb") as log:
            self._processes = [
                subprocess.Popen(
                    [*_DIES_WITH_PARENT, "gz", "sim", *arguments],
                    cwd=world.parent,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # Ctrl-C is for the parent
                )
                for arguments in commands[: 1 + gui]
            ]

    @property
    def running(self) -> bool:
        return self._processes[0].poll() is None

    def failure(self, what: str, rendered: bool) -> InputError:
        error = _ERROR.search(_COLOURS.sub("", self._log.read_text(encoding="utf-8", errors="replace")))
        advice = (
            " Its renderer needs OpenGL 3.3 through EGL: install a GPU driver, or libegl-mesa0 to render on the CPU."
        )
        return InputError(
            f"Gazebo {what}.{'' if rendered else advice}"
            + (f" It said: '{error[1].strip()}'." if error else "")
            + f" Its log is {self._log}"
        )

    def close(self) -> None:
        """It has nothing to save."""
        for process in self._processes:
            process.kill()
            process.wait()

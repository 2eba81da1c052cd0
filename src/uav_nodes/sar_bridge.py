"""The file `sar.file` in, `/sar/cues` out. The file may appear or change during the mission."""

from uav_perception.msg import SarCues

from sar_bridge.cue_list import read_cues
from uav_core.errors import InputError
from uav_nodes.base import PerceptionNode
from uav_nodes.conversions import cues_message
from uav_nodes.inputs import qos

_LOOK_EVERY_S = 0.5


class SarBridgeNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("sar_bridge")
        self._file = self.settings.sar.file and self.settings.sar.file.expanduser().absolute()
        self._cues = self.create_publisher(SarCues, "/sar/cues", qos(1, latched=True))
        self._need: str | None = (
            f"the file {self._file}" if self._file else "a cue list (restart with the setting sar.file)"
        )
        self._seen: tuple[int, int] | None = None
        self._read: tuple[int, int] | None = None
        self._refused = 0
        self.every(_LOOK_EVERY_S, self._look)

    def waiting_for(self) -> list[str]:
        return [self._need] if self._need else []

    def dropped(self) -> int:
        return self._refused

    def _look(self) -> None:
        """A file is read once it has stayed the same between two looks, and so is unlikely to be half written."""
        if self._file is None or not self._file.is_file():
            return
        status = self._file.stat()
        before, self._seen = self._seen, (status.st_size, status.st_mtime_ns)
        if self._seen != before or self._seen == self._read:
            return
        self._read = self._seen
        try:
            cues = read_cues(self._file)
        except InputError as error:
            self._need = f"a usable cue list. {error}"
            self._refused += 1
            return
        self._cues.publish(cues_message(cues, self.settings.sar.time))
        self._need = None
        self.health.handled()
        self.get_logger().info(f"Published {len(cues)} cues from {self._file}")

"""The files and folders of `sar.file` and `sar.passes` in, `/sar/cues` out."""

import time

from uav_perception.msg import SarCues

from sar_bridge.watch import Watch
from uav_nodes.base import PerceptionNode
from uav_nodes.conversions import cues_message
from uav_nodes.inputs import qos

_LOOK_EVERY_S = 0.25


class SarBridgeNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("sar_bridge")
        self._watch = Watch(self.settings.sar)
        self._cues = self.create_publisher(SarCues, "/sar/cues", qos(1, latched=True))
        self.every(_LOOK_EVERY_S, self._look)

    def waiting_for(self) -> list[str]:
        return self._watch.needs

    def dropped(self) -> int:
        return self._watch.refused

    def _look(self) -> None:
        if (reading := self._watch.look(time.monotonic())) is None:
            return
        self._cues.publish(cues_message(reading.cues, reading.warnings))
        self.health.handled()
        for warning in reading.warnings:
            self.get_logger().warning(warning)
        passes = ", ".join(f"{len(rows)} of '{source.name}'" for source, rows in reading.cues.by_pass().items())
        self.get_logger().info(f"Published the cues: {passes or 'none'}")

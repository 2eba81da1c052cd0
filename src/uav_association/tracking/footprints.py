"""The ground that a sortie has searched, a few times a second."""

from uav_core.camera import View
from uav_core.poses import NS
from uav_core.radio import Footprint
from uav_core.settings import TrackerSettings

VIEW_MARGIN_PX = 14.0  # nearer the edge, a vehicle may be cut off and a miss means nothing
_EVERY_NS = 2 * NS // 5


class Footprints:
    def __init__(self, settings: TrackerSettings) -> None:
        self._max_m_per_px, self._last_ns = settings.max_m_per_px, -NS
        self._waiting: list[Footprint] = []

    def note(self, stamp_ns: int, view: View) -> None:
        if stamp_ns - self._last_ns >= _EVERY_NS:
            corners = view.footprint(VIEW_MARGIN_PX, self._max_m_per_px)
            if len(corners) >= 3:
                self._waiting.append(Footprint(stamp_ns, corners))
                self._last_ns = stamp_ns

    def take(self) -> list[Footprint]:
        """Those since the last call."""
        waiting, self._waiting = self._waiting, []
        return waiting

"""One UAV's tracking over a whole mission: a tracker for each sortie."""

from uav_association.tracking.tracker import Tracker
from uav_core.arrays import Array
from uav_core.frames import Frame
from uav_core.placement import Placer
from uav_core.radio import Bulletin
from uav_core.settings import TrackerSettings


class Onboard:
    def __init__(self, uav: str, placer: Placer, settings: TrackerSettings) -> None:
        self._uav, self._placer, self._settings = uav, placer, settings
        self._tracker: Tracker | None = None
        self._ended: list[Bulletin] = []

    def track(self, frame: Frame) -> Array:
        """Each box's track id, for a frame that has a view and boxes."""
        assert frame.view is not None
        assert frame.detections is not None
        if self._tracker is None or self._tracker.boot != frame.boot:
            self._ended = self.bulletins()
            self._tracker = Tracker(self._uav, frame.boot, self._settings)
        return self._tracker.update(frame.stamp_ns, frame.view, frame.detections, frame.usable, frame.sure_score)

    def bulletins(self) -> list[Bulletin]:
        """What has changed since the last call."""
        ended, self._ended = self._ended, []
        return [*ended, self._tracker.bulletin(self._placer.origin(self._tracker.boot))] if self._tracker else ended

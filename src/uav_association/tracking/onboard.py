"""One UAV's tracking over a whole mission: a tracker for each sortie."""

from uav_association.appearance import network_of
from uav_association.paper.matching import PaperTracker
from uav_association.tracking.tracker import Tracker
from uav_core.arrays import Array
from uav_core.cues import Cues
from uav_core.frames import Frame
from uav_core.placement import Placer
from uav_core.radio import Bulletin
from uav_core.settings import Settings


class Onboard:
    def __init__(self, uav: str, placer: Placer, settings: Settings) -> None:
        self.cues = Cues.of()  # only the paper's profile looks at them on board
        self._uav, self._placer, self._settings = uav, placer, settings
        self._tracker: Tracker | PaperTracker | None = None
        self._ended: list[Bulletin] = []
        if weights := settings.for_uav(uav).tracker.reid_weights:
            network_of(weights)  # a wrong file is refused now, and not in flight

    def track(self, frame: Frame) -> Array:
        """Each box's track id, for a frame that has a view and boxes."""
        assert frame.view is not None
        assert frame.detections is not None
        if self._tracker is None or self._tracker.boot != frame.boot:
            self._ended = self.bulletins()
            self._tracker = self._new_tracker(frame.boot)
        return self._tracker.update(frame.stamp_ns, frame.view, frame.detections, frame.usable, frame.sure_score)

    def bulletins(self) -> list[Bulletin]:
        """What has changed since the last call."""
        ended, self._ended = self._ended, []
        return [*ended, self._tracker.bulletin(self._placer.origin(self._tracker.boot))] if self._tracker else ended

    def _new_tracker(self, boot: int) -> Tracker | PaperTracker:
        own = self._settings.for_uav(self._uav).tracker
        if self._settings.profile == "paper":
            return PaperTracker(self._uav, boot, own, self._settings.paper, lambda: self.cues)
        return Tracker(self._uav, boot, own)

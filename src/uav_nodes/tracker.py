"""`boxes` or `detections` and the pose in, `tracks` out."""

import time

from rclpy.duration import Duration
from uav_perception.msg import Boxes, SarCues, Tracks

from uav_association.tracking.onboard import Onboard
from uav_core.errors import InputError
from uav_core.feed import Feed
from uav_core.topics import DETECTION_TOPICS, PLACEMENT_TOPICS, TF_TOPICS
from uav_nodes.conversions import BOXES, CUES, KEPT_BULLETINS, boxes_message, read_cues, tracks_message
from uav_nodes.inputs import qos
from uav_nodes.onboard import OnboardNode


class TrackerNode(OnboardNode):
    def __init__(self) -> None:
        super().__init__("tracker")
        self._feed = Feed(self.own)
        self.problems = self._feed.problems
        self._onboard = Onboard(self.uav, self._feed.placer, self.settings)
        self._tracks = self.create_publisher(Tracks, "tracks", qos(KEPT_BULLETINS, latched=True))
        self._tracked = self.create_publisher(Boxes, "tracked_boxes", qos(10))
        self._unreported = False
        self._reported_s = 0.0
        mount = {} if self.own.camera.mount_deg else TF_TOPICS
        self.listen_to({"boxes": BOXES} | DETECTION_TOPICS | PLACEMENT_TOPICS | mount, self._feed.push)
        self.sources["detections"].unless = [self.sources["boxes"]]
        if self.settings.profile == "paper":
            self.listen("/sar/cues", CUES, self._take_cues, depth=1)

    def work(self) -> bool:
        """A bulletin goes out straight after a frame, when it is freshest, or else once the frames have stopped."""
        tracked = self._track()
        overdue_s = time.monotonic() - self._reported_s - self.own.live.bulletin_period_s
        if self._unreported and overdue_s > (0 if tracked else self.own.live.bulletin_period_s / 2):
            self._report()
        return False  # it never skips a frame, so it need not look ahead

    def finish(self) -> None:
        self.drain()
        self._track(flush=True)
        if self._unreported:
            self._report()
            self._tracks.wait_for_all_acked(Duration(seconds=1))

    def waiting_for(self) -> list[str]:
        waiting = self.lacking("boxes", "detections") + self.lacking("odom")
        waiting += self.lacking("rgb/camera_info", "ir/camera_info", once=True)
        if not self.own.camera.mount_deg:
            waiting += [
                f"{need}, or the setting camera.mount_deg"
                for need in self.lacking("/tf_static", "/tf", "tf_static", "tf", once=True)
            ]
        sortie = self._feed.placer.sortie
        if not (sortie and sortie.origin):
            waiting.append(f"a position on {self.sources['fix'].describe()}")
        return waiting

    def dropped(self) -> int:
        return self._feed.frames_seen - self._feed.frames_placed

    def _take_cues(self, message: SarCues) -> None:
        try:
            self._onboard.cues, self._unreported = read_cues(message, self.settings.sar), True
        except InputError as error:
            self.problems[f"cue lists refused: {error}"] += 1

    def _track(self, flush: bool = False) -> bool:
        """Take the frames that are ready. False if there were none."""
        frames = [frame for frame in self._feed.frames(flush) if frame.view]
        for frame in frames:
            track_ids = self._onboard.track(frame)
            if self._tracked.get_subscription_count():
                self._tracked.publish(boxes_message(frame, self._feed.offset_ns, track_ids))
            self.health.handled(frame.stamp_ns)
            self._unreported = True
        return bool(frames)

    def _report(self) -> None:
        for bulletin in self._onboard.bulletins():
            self._tracks.publish(tracks_message(bulletin))
        self._unreported, self._reported_s = False, time.monotonic()

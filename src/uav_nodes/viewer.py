"""A UAV's pictures with their boxes and fleet-wide ids, on `viewer/image`."""

from typing import Any

from sensor_msgs.msg import Image
from uav_perception.msg import Boxes, Targets

from uav_core.errors import InputError
from uav_core.messages import read_image, to_ns
from uav_core.pictures import BANDS, Band
from uav_core.topics import PICTURE_TOPICS
from uav_nodes.conversions import BOXES, TARGETS
from uav_nodes.inputs import qos
from uav_nodes.onboard import OnboardNode
from uav_report.overlay import draw_boxes

try:
    from cv_bridge import CvBridge
    from message_filters import SimpleFilter, TimeSynchronizer
except ModuleNotFoundError as error:
    raise InputError(f"The viewer needs the ROS package {error.name}. Install it with rosdep.") from error

_PICTURES_KEPT = 60  # while their boxes are worked out


class ViewerNode(OnboardNode):
    def __init__(self) -> None:
        super().__init__("viewer")
        self._bridge = CvBridge()
        self._names: dict[tuple[int, int], tuple[str, str]] = {}  # by boot and track: the target's id and status
        self._next: tuple[Band, Any, Boxes] | None = None
        self._skipped = 0
        self._pictures = {band: SimpleFilter() for band in BANDS}
        self._boxes = {band: SimpleFilter() for band in BANDS}
        for band in BANDS:  # a synchroniser for each, so that one camera can stop
            TimeSynchronizer([self._pictures[band], self._boxes[band]], _PICTURES_KEPT).registerCallback(
                self._pair, band
            )
        self._image = self.create_publisher(Image, "viewer/image", qos(2))
        self.listen_to(PICTURE_TOPICS | {"tracked_boxes": BOXES}, self._take)
        self.sources["/targets"] = self.listen("/targets", TARGETS, self._take_targets, depth=1)

    def work(self) -> bool:
        if self._next is None:
            return False
        (band, picture, boxes), self._next = self._next, None
        if self._image.get_subscription_count():
            try:
                pixels = read_image(picture, band)
            except InputError as error:
                self.problems[f"pictures skipped: {error}"] += 1
                return True
            places = [(box.left, box.top, box.width, box.height) for box in boxes.boxes]
            names = [self._names.get((boxes.boot, box.track)) for box in boxes.boxes]
            # Naming an encoding would load cv_bridge's compiled part, which crashes under NumPy 2.
            image = self._bridge.cv2_to_imgmsg(draw_boxes(pixels, places, names), header=picture.header)
            image.encoding = "rgb8"
            self._image.publish(image)
        self.health.handled(to_ns(picture.header.stamp))
        return True

    def waiting_for(self) -> list[str]:
        return self.lacking(*PICTURE_TOPICS) + self.lacking("tracked_boxes") + self.lacking("/targets", once=True)

    def dropped(self) -> int:
        return self._skipped

    def _take(self, topic: str, message: Any) -> None:
        for band in BANDS:
            if topic.startswith(f"{band}/"):
                self._pictures[band].signalMessage(message)
            elif topic == "tracked_boxes" and message.band in (band, ""):
                self._boxes[band].signalMessage(message)

    def _pair(self, picture: Any, boxes: Boxes, band: Band) -> None:
        self._skipped += self._next is not None
        self._next = band, picture, boxes

    def _take_targets(self, message: Targets) -> None:
        self._names = {
            (key.boot, key.track): (target.id, target.status)
            for target in message.targets
            for key in target.tracks
            if key.uav == self.uav
        }

"""What one UAV sends the ground over a car park of 100 vehicles:  tools/with-ros python benchmarks/radio.py"""

from dataclasses import replace
from typing import NamedTuple

from rclpy.serialization import serialize_message

from esm_detector.detector import Detector
from uav_association.tracking.onboard import Onboard
from uav_core.feed import Feed
from uav_core.poses import NS
from uav_core.settings import Settings
from uav_core.topics import split_topic
from uav_nodes.conversions import tracks_message
from uav_sim.kinds import MISSION_KINDS
from uav_sim.mission import Mission


class Traffic(NamedTuple):
    mean_bytes_per_s: float
    peak_bytes_per_s: float
    thumbnails: int


def radio_traffic(seed: int, rate_hz: float = 4) -> Traffic:
    mission = Mission(replace(MISSION_KINDS["lot"], uavs=1), seed, ("rgb", "ir"), rate_hz=rate_hz)
    settings, detector = Settings(), Detector()
    feed, period_s = Feed(settings), settings.live.bulletin_period_s
    onboard, bulletins, due_ns = Onboard("uav1", feed.placer, settings), [], 0
    for _, topic, message in mission.records():
        feed.push(split_topic(topic, message.__msgtype__)[1], message)
        for frame in feed.frames():
            onboard.track(detector.annotate(frame))
            if frame.stamp_ns >= due_ns:
                bulletins += onboard.bulletins()
                due_ns = frame.stamp_ns + period_s * NS
    bulletins += onboard.bulletins()
    sizes = [len(serialize_message(tracks_message(bulletin))) for bulletin in bulletins]
    return Traffic(
        sum(sizes) / mission.duration_s, max(sizes) / period_s, sum(len(each.thumbnails) for each in bulletins)
    )


if __name__ == "__main__":
    for rate_hz in (4, 20):
        print(f"{rate_hz} Hz:", radio_traffic(1000, rate_hz))

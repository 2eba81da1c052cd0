"""Simulated missions of boxes, through the product's own classes but without a bag in between."""

from typing import NamedTuple

from uav_association.fusion.fusion import Fusion
from uav_association.tracking.onboard import Onboard
from uav_core.cues import Cues
from uav_core.feed import Feed
from uav_core.frames import Frame
from uav_core.poses import NS
from uav_core.settings import Settings


class Flown(NamedTuple):
    feed: Feed
    frames: list[Frame]


def fly(mission):
    flights = {flight.name: Flown(Feed(Settings()), []) for flight in mission.flights}
    for _, topic, message in mission.records():
        uav, _, name = topic[1:].partition("/")
        for feed, frames in [flights[uav]] if name else flights.values():
            feed.push(name or uav, message)
            frames += [frame for frame in feed.frames() if frame.view]
    return flights


def track(flights, settings=None, cues=None, every_s=None):
    """Every UAV's bulletins in time: one at the end, and more if `every_s` is given."""
    bulletins = []
    for uav, (feed, frames) in flights.items():
        onboard, due_ns = Onboard(uav, feed.placer, settings or Settings()), 0
        onboard.cues = cues or Cues.of()
        for frame in frames:
            onboard.track(frame)
            if frame is frames[-1] or (every_s and frame.stamp_ns >= due_ns):
                bulletins += onboard.bulletins()
                due_ns = frame.stamp_ns + (every_s or 0) * NS
    return sorted(bulletins, key=lambda bulletin: bulletin.stamp_ns)


def fuse(bulletins, cues, settings=None):
    fusion = Fusion(settings)
    fusion.cues = cues
    for bulletin in bulletins:
        fusion.receive(bulletin)
    return fusion.solve()

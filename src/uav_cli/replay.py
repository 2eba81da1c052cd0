"""Recordings to a map, through the same classes that run on board and on the ground."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from esm_detector.detector import Detector
from uav_association.fusion.fusion import Fusion
from uav_association.tracking.onboard import Onboard
from uav_core.bags import open_recording
from uav_core.cues import Cues
from uav_core.errors import InputError
from uav_core.feed import Feed
from uav_core.settings import DetectorSettings, Settings, UavSettings
from uav_core.targets import TargetMap
from uav_report.mot import BoxLog

_CHECK_CUES_AFTER_FRAMES = 10  # so that a wrong list is refused at once, not after the whole recording


@dataclass(frozen=True)
class Replayed:
    map: TargetMap
    boxes: dict[str, BoxLog]
    frames: dict[str, int]  # put on the ground, by UAV
    warnings: list[str]


class _Uav:
    def __init__(
        self, name: str, settings: UavSettings, detector: Callable[[DetectorSettings], Detector], cues: Cues
    ) -> None:
        self.feed, self.boxes = Feed(settings), BoxLog()
        self.onboard = Onboard(name, self.feed.placer, settings.tracker)
        self._settings, self._detector, self._cues = settings, detector, cues

    def work(self, flush: bool = False) -> None:
        for frame in self.feed.frames(flush):
            if frame.view is None:
                continue
            if frame.detections is None:
                frame = self._detector(self._settings.detector).annotate(frame)
            self.boxes.add(frame, self.onboard.track(frame))
            if self.feed.frames_placed == _CHECK_CUES_AFTER_FRAMES and (origin := self.feed.placer.origin(frame.boot)):
                self._cues.check_near(origin)


def replay(
    bags: Sequence[Path],
    cues: Cues | None = None,
    settings: Settings | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Replayed:
    """Raises `InputError` if no UAV in the recordings can be put on the map."""
    settings, detector = settings or Settings(), cache(Detector)
    fusion = Fusion(settings)
    fusion.cues = cues or Cues.of()
    with open_recording(bags) as recording:
        names, total = sorted(recording.topics), len(recording)
        uavs = {name: _Uav(name, settings.for_uav(name), detector, fusion.cues) for name in names}
        for count, (_, receivers, topic, message) in enumerate(recording.messages(), 1):
            for name in receivers:
                uavs[name].feed.push(topic, message)
                uavs[name].work()
            if progress:
                progress(count, total)

    warnings = recording.warnings + [
        f"{name}: has settings, but is not in the recording" for name in sorted(settings.uavs.keys() - set(names))
    ]
    for name, uav in uavs.items():
        uav.work(flush=True)
        warnings += [f"{name}: {count} {problem}" for problem, count in uav.feed.problems.most_common()]
        for bulletin in uav.onboard.bulletins():
            fusion.receive(bulletin)
            if bulletin.origin is None:
                warnings.append(f"{name}: a sortie is left out: no valid message on 'fix' ties its odom to WGS 84")
    result = fusion.solve()
    if result.origin is None:
        raise InputError("\n  ".join(["No UAV can be put on the map.", *warnings]))
    fusion.cues.check_near(result.origin)
    warnings += result.warnings
    warnings += [
        f"{name}: no ground was seen well enough to count as searched"
        for name, seen in result.footprints.items()
        if not seen
    ]
    return Replayed(
        result,
        {name: uav.boxes for name, uav in uavs.items()},
        {name: uav.feed.frames_placed for name, uav in uavs.items()},
        warnings,
    )

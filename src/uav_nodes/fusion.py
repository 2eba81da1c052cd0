"""Every UAV's `tracks` and `/sar/cues` in, `/targets` and the result files out."""

import time
from typing import Any

from std_msgs.msg import String
from std_srvs.srv import Trigger
from uav_perception.msg import SarCues, Targets, Tracks
from visualization_msgs.msg import MarkerArray

from uav_association.fusion.live import LiveMap
from uav_core.errors import InputError
from uav_core.files import check_writable
from uav_core.targets import TargetMap
from uav_nodes.base import PerceptionNode
from uav_nodes.conversions import CUES, KEPT_BULLETINS, TRACKS, read_cues, read_tracks, targets_message
from uav_nodes.folders import mission_folder, set_aside
from uav_nodes.inputs import Input, qos
from uav_nodes.markers import markers_message
from uav_report.features import to_geojson
from uav_report.results import RESULT_NAMES, write_results
from uav_report.scoring import describe_figures, read_truth, score, with_ids_of

_SOLVE_EVERY_S = 0.5
_REST_PER_SOLVE = 2  # times the last solve's duration, so that a large map leaves time for messages
_REST_PER_SAVE = 20
_QUIET_PERIODS = 3  # once the UAVs have been silent so long, there is time for the whole map
_LAST_BULLETINS_S = 1.0  # trackers that stop at the same moment still send one


class FusionNode(PerceptionNode):
    def __init__(self) -> None:
        super().__init__("fusion")
        self._live = LiveMap(self.settings)
        self._fusion = self._live.fusion
        self._map = TargetMap([])
        self._out = mission_folder(self.settings.live.out)
        check_writable(self._out)
        self._stale = self._unsaved = self._has_saved = False
        self._rest_until_s = self._heard_s = self._save_after_s = 0.0
        self._refused = 0
        self._cue_warnings: list[str] = []
        self._pass_warnings: list[str] = []
        self._links: dict[str, Input] = {}
        self._cues = self.listen("/sar/cues", CUES, self._take_cues, depth=1)
        self._targets = self.create_publisher(Targets, "/targets", qos(1, latched=True))
        self._markers = self.create_publisher(MarkerArray, "/targets/markers", qos(1, latched=True))
        self._geojson = self.create_publisher(String, "/targets/geojson", qos(1, latched=True))
        self.create_service(Trigger, "~/save", self._save_on_request)
        for uav in self.settings.uavs:
            self._link(f"/{uav}/tracks")
        self.every(_SOLVE_EVERY_S, self._discover)
        self.every(self.settings.live.save_period_s, self._save_in_flight)
        self.get_logger().info(f"Results go to {self._out}")

    def work(self) -> bool:
        started_s = time.monotonic()
        quiet = (
            not self._live.is_whole
            and started_s - self._heard_s > _QUIET_PERIODS * self.settings.live.bulletin_period_s
        )
        if not (self._stale or quiet) or started_s < self._rest_until_s:
            return False
        self._solve(whole=quiet)
        self._rest_until_s = time.monotonic() + max(_SOLVE_EVERY_S, _REST_PER_SOLVE * (time.monotonic() - started_s))
        return True

    def finish(self) -> None:
        self.drain(_LAST_BULLETINS_S if self._links else 0)
        if self._stale or self._unsaved or not self._live.is_whole or self._can_score():
            saved, text = self._save()
            if not saved:
                raise InputError(text)
            self.get_logger().info(text)

    def waiting_for(self) -> list[str]:
        waiting = [link.describe() for link in self._links.values() if not link.flowing]
        waiting += [] if self._links else ["any UAV's tracks (/NAME/tracks)"]
        waiting += [f"a fix from {uav}" for uav in sorted({uav for uav, _ in self._fusion.without_fix})]
        return waiting + ([] if self._cues.count else [f"{self._cues.describe()}, if there is a SAR pass"])

    def dropped(self) -> int:
        return self._refused

    def _link(self, topic: str) -> None:
        if topic not in self._links:
            self._links[topic] = self.listen(topic, TRACKS, self._take_tracks, KEPT_BULLETINS)

    def _discover(self) -> None:
        for topic, kinds in self.get_topic_names_and_types():
            if topic.endswith("/tracks") and TRACKS in kinds:
                self._link(topic)

    def _take_tracks(self, message: Tracks) -> None:
        try:
            bulletin = read_tracks(message)
        except InputError as error:
            self._refused += 1
            self.problems[f"bulletins refused: {error}"] += 1
            return
        self._live.receive(bulletin)
        self._heard_s = time.monotonic()
        self.health.handled(bulletin.stamp_ns)
        self._stale = True

    def _take_cues(self, message: SarCues) -> None:
        try:
            self._live.set_cues(read_cues(message, self.settings.sar))
        except InputError as error:
            self.problems[f"cue lists refused: {error}"] += 1
            return
        self._pass_warnings = list(message.warnings)
        self._stale = True

    def _solve(self, whole: bool) -> None:
        self._map = self._live.update(whole)
        self._stale, self._unsaved, self._cue_warnings = False, True, []
        try:
            if self._map.origin:
                self._fusion.cues.check_near(self._map.origin)
        except InputError as error:
            self._cue_warnings = [str(error)]
            self.problems["maps made with SAR cues that are all far from the flight, or swapped"] += 1
        self.problems.update(f"maps made with a doubt about {warning}" for warning in self._map.warnings)
        now_ns = self.get_clock().now().nanoseconds
        self._targets.publish(targets_message(self._map, now_ns))
        self._markers.publish(markers_message(self._map, now_ns))
        self._geojson.publish(String(data=to_geojson(self._map.targets)))

    def _save_in_flight(self) -> None:
        if self._unsaved and (started_s := time.monotonic()) >= self._save_after_s:
            self._save(whole=False)
            self._save_after_s = started_s + _REST_PER_SAVE * (time.monotonic() - started_s)

    def _save(self, whole: bool = True) -> tuple[bool, str]:
        if self._stale or (whole and not self._live.is_whole):
            self._solve(whole)
        warnings = [f"{uav}: a sortie is left out, because it has had no fix" for uav, _ in self._fusion.without_fix]
        warnings += (
            self._map.warnings
            + self._pass_warnings
            + self._cue_warnings
            + [f"{count} {problem}" for problem, count in self.problems.items() if "refused" in problem]
        )
        figures = self._score(warnings) if whole else None
        try:
            if not self._has_saved:
                set_aside(self._out, RESULT_NAMES)
            write_results(self._out, self._map, warnings, figures=figures)
        except OSError as error:
            self.problems[f"saves failed: {error.strerror}"] += 1
            return False, f"Cannot write into {self._out}: {error.strerror}"
        self._unsaved, self._has_saved = False, True
        text = f"Saved {sum(target.is_vehicle for target in self._map.targets)} vehicles in {self._out}"
        return True, f"{describe_figures(figures)}\n{text}. Open {self._out / 'report.html'}" if figures else text

    def _can_score(self) -> bool:
        return bool(self._map.origin and self.settings.live.truth and self.settings.live.truth.is_file())

    def _score(self, warnings: list[str]) -> dict[str, float] | None:
        """A bad truth file must not cost the map."""
        try:
            if self.settings.live.truth and self._can_score():
                return score(self._map.targets, with_ids_of(self._fusion.cues, read_truth(self.settings.live.truth)))
        except InputError as error:
            warnings.append(str(error))
            self.get_logger().warning(str(error))
        return None

    def _save_on_request(self, _: Any, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = self._save()
        return response

"""A whole recording's boxes to tracks, with hindsight: stuck boxes are taken out, and short gaps are filled."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from uav_association.assignment import as_points, pairs_within
from uav_association.unposed.boxes import NO_ID, Boxes
from uav_association.unposed.tracker import PictureTracker
from uav_core.arrays import Array
from uav_core.settings import TrackerSettings

_MIN_HIT_SHARE, _MIN_HITS = 0.45, 6
_STEP_S, _STILL_PX, _FLOW_PX, _RIGID_PX = 0.5, 6.0, 12.0, 4.0
_MIN_GROUND, _MIN_STUCK_STEPS = 3, 3
_MAX_GAP_S = 1.0


def find_tracks(boxes: Boxes, frame_times_s: Array, settings: TrackerSettings) -> Array:
    """Each box's track id, or NO_ID. `frame_times_s` lists every frame, also those without a box."""
    ids = _track(boxes, frame_times_s, settings)
    spots = _stuck_spots(replace(boxes, id=ids))
    if len(spots):
        clear = np.bincount(pairs_within(spots, boxes.centres, _STILL_PX)[1], minlength=len(boxes)) == 0
        ids = np.full(len(boxes), NO_ID)
        ids[clear] = _track(boxes[clear], frame_times_s, settings)
    return ids


def fill_gaps(boxes: Boxes, frame_times_s: Array) -> Boxes:
    """The tracked boxes, and between them those that the detector missed."""
    parts = [boxes[boxes.id != NO_ID]]
    for rows in boxes.by_track():
        own = boxes[rows]
        times_s = frame_times_s[slice(*np.searchsorted(frame_times_s, own.time_s[[0, -1]]))]
        before = np.searchsorted(own.time_s, times_s, "right") - 1
        missed = (own.time_s[before] != times_s) & (np.diff(own.time_s)[before] <= _MAX_GAP_S)
        box = np.column_stack([np.interp(times_s[missed], own.time_s, column) for column in own.box.T])
        parts.append(replace(own[before[missed]], time_s=times_s[missed], box=box))
    return Boxes.join(parts)


def _track(boxes: Boxes, frame_times_s: Array, settings: TrackerSettings) -> Array:
    tracker, ids = PictureTracker(settings), np.full(len(boxes), NO_ID)
    rows_at = {boxes.time_s[rows[0]]: rows for rows in boxes.by_frame()}
    for time_s in frame_times_s.tolist():
        rows = rows_at.get(time_s, ids[:0])
        ids[rows] = tracker.update(time_s, boxes.box[rows])
    ids[~np.isin(ids, list(tracker.confirmed))] = NO_ID
    for rows in replace(boxes, id=ids.copy()).by_track():
        first, last = np.searchsorted(frame_times_s, boxes.time_s[rows[[0, -1]]])
        if len(rows) < max(_MIN_HIT_SHARE * (last - first + 1), min(_MIN_HITS, len(frame_times_s) / 2)):
            ids[rows] = NO_ID
    return ids


def _stuck_spots(boxes: Boxes) -> Array:
    """Pixels where a track stood still while most others slid by as one."""
    steps: dict[int, list[tuple[complex, complex]]] = {}
    centres = boxes.centres
    for rows in boxes.by_track():
        times_s = boxes.time_s[rows]
        numbers = np.arange(np.ceil(times_s[0] / _STEP_S), np.floor(times_s[-1] / _STEP_S) + 1)
        places = np.interp(numbers * _STEP_S, times_s, centres[rows]).tolist()
        for number, move in zip(numbers.astype(int).tolist(), pairwise(places), strict=False):
            steps.setdefault(number, []).append(move)
    suspects = np.concatenate([np.zeros(0, complex), *(_left_behind(*np.array(moves).T) for moves in steps.values())])
    rows, others = pairs_within(suspects, suspects, _STILL_PX)
    counts = np.bincount(rows, minlength=len(suspects))
    middles = np.bincount(rows, suspects[others].real, len(counts)) + 1j * np.bincount(
        rows, suspects[others].imag, len(counts)
    )
    return np.unique((middles / np.maximum(counts, 1))[counts >= _MIN_STUCK_STEPS].round())


def _left_behind(start: Array, end: Array) -> Array:
    still = np.abs(end - start) < _STILL_PX
    spots = np.unique((start[still] / (3 * _STILL_PX)).round(), return_index=True)[1]
    if not len(spots) or (~still).sum() < _MIN_GROUND:
        return start[:0]
    motion, rigid = cv2.estimateAffinePartial2D(
        as_points(start[~still]), as_points(end[~still]), ransacReprojThreshold=_RIGID_PX
    )
    if motion is None or rigid.sum() < max(_MIN_GROUND, len(spots) + 1, 0.6 * (~still).sum()):
        return start[:0]
    places = as_points(start[still][spots])
    return start[still][spots][np.hypot(*(places @ motion[:, :2].T + motion[:, 2] - places).T) > _FLOW_PX]

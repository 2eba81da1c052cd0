"""Ids that several cameras share, from the pattern of their tracks alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from uav_association.unposed.boxes import NO_ID, NO_KIND, Boxes
from uav_association.unposed.links import find_links, find_revisits
from uav_association.unposed.plan_view import PlanView
from uav_core.arrays import Array
from uav_core.errors import InputError

MAX_CAMERAS = 16  # every pair is compared
_STEP_S, _STEPS_IN_A_TRACK = 0.25, 12
_REVISIT_RANK = 2  # after both kinds of link between cameras


def share_ids(cameras: Sequence[Boxes]) -> list[Array]:
    """For each camera's boxes, ids from 1 that are equal for one object. A box without an id stays without."""
    if len(cameras) > MAX_CAMERAS:
        raise InputError(f"Without poses, at most {MAX_CAMERAS} cameras can be matched, not {len(cameras)}.")
    tracked = [boxes[boxes.id != NO_ID] for boxes in cameras]
    tracked = [replace(boxes, id=np.unique(boxes.id, return_inverse=True)[1]) for boxes in tracked]
    if not _kinds_agree(tracked):
        tracked = [replace(boxes, kind=np.full(len(boxes), NO_KIND)) for boxes in tracked]
    spans_s = [np.reshape([boxes.time_s[rows[[0, -1]]] for rows in boxes.by_track()], (-1, 2)) for boxes in tracked]
    firsts = np.cumsum([0, *map(len, spans_s)])
    groups = _Groups(np.concatenate(spans_s), np.repeat(np.arange(len(cameras)), np.diff(firsts)))
    busy = [index for index, spans in enumerate(spans_s) if len(spans)]
    if busy:
        step_s = _step_s([tracked[index] for index in busy], np.concatenate(spans_s))
        kind = _commonest_kind(tracked)
        views = {index: PlanView(tracked[index], kind, step_s) for index in busy}
        links = [
            (rank, -odds, firsts[one] + a, firsts[two] + b)
            for one, two in combinations(busy, 2)
            for rank, own in enumerate(find_links(views[one], views[two], step_s))
            for odds, a, b in own
        ]
        links += [
            (_REVISIT_RANK, -odds, firsts[own] + a, firsts[own] + b)
            for own in busy
            for odds, a, b in find_revisits(views[own])
        ]
        for *_, a, b in sorted(links):
            groups.join(a, b)
    numbers, shared = groups.numbers(), [np.full(len(boxes), NO_ID) for boxes in cameras]
    for ids, boxes, own, first in zip(shared, cameras, tracked, firsts, strict=False):
        ids[boxes.id != NO_ID] = numbers[first + own.id]
    return shared


class _Groups:
    def __init__(self, spans_s: Array, camera: Array) -> None:
        self._spans_s, self._camera, self._of = spans_s, camera, [[track] for track in range(len(camera))]

    def join(self, a: int, b: int) -> None:
        """Unless one camera had two of their tracks at once."""
        one, two, (start_s, end_s) = self._of[a], self._of[b], self._spans_s.T
        if not any(
            self._camera[x] == self._camera[y] and start_s[x] <= end_s[y] and start_s[y] <= end_s[x]
            for x in one
            for y in two
        ):
            one += two
            for track in two:
                self._of[track] = one

    def numbers(self) -> Array:
        return np.unique(np.array([min(group) for group in self._of], int), return_inverse=True)[1] + 1


def _step_s(cameras: list[Boxes], spans_s: Array) -> float:
    frame_s = max(np.median(np.diff(np.unique(boxes.time_s), append=boxes.time_s.max() + _STEP_S)) for boxes in cameras)
    return float(frame_s * max(round(min(_STEP_S, np.median(np.diff(spans_s)) / _STEPS_IN_A_TRACK) / frame_s), 1))


def _kinds_agree(cameras: list[Boxes]) -> bool:
    """A file with one class may only have a placeholder. Files that number classes differently each have their own."""
    kinds = [set(np.unique(boxes.kind).tolist()) for boxes in cameras if len(boxes)]
    return all(len(own) > 1 for own in kinds) and all(a <= b or b <= a for a, b in combinations(kinds, 2))


def _commonest_kind(cameras: list[Boxes]) -> int:
    kinds = np.unique(np.concatenate([boxes.kind for boxes in cameras]))
    counts = [[(boxes.kind == kind).sum() for kind in kinds] for boxes in cameras]
    return int(kinds[np.log1p(counts).sum(axis=0).argmax()])

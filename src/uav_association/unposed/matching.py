"""Ids that several cameras share, from the pattern of their tracks alone.

Two cameras are compared moment by moment, and then by their mosaics, for ground that they saw at different times.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from uav_association.assignment import assign
from uav_association.unposed.boxes import NO_ID, Boxes
from uav_association.unposed.overlay import Overlay
from uav_association.unposed.plan_view import PlanView, Snapshot
from uav_association.unposed.seeds import find_seeds
from uav_core.arrays import Array
from uav_core.errors import InputError

MAX_CAMERAS = 16  # every pair is compared
_STEP_S, _STEPS_IN_A_TRACK = 0.25, 12
_KEYS, _SEEDS, _TRIALS, _TRIAL_STEPS = 6, 14, 4, 6
_MIN_STRETCH, _LOST_STEPS = 6, 6
_MIN_EVIDENCE, _MIN_MOSAIC_EVIDENCE = 6.0, 8.0  # a step, over a trial
_WORST_ODDS = -3.0
Moment = tuple[Snapshot, Snapshot]
Link = tuple[float, int, int]  # how sure, and the two tracks


def share_ids(cameras: Sequence[Boxes]) -> list[Array]:
    """For each camera's boxes, ids from 1 that are equal for one object. A box without an id stays without."""
    if len(cameras) > MAX_CAMERAS:
        raise InputError(f"Without poses, at most {MAX_CAMERAS} cameras can be matched, not {len(cameras)}.")
    tracked = [boxes[boxes.id != NO_ID] for boxes in cameras]
    tracked = [replace(boxes, id=np.unique(boxes.id, return_inverse=True)[1]) for boxes in tracked]
    spans_s = [np.reshape([boxes.time_s[rows[[0, -1]]] for rows in boxes.by_track()], (-1, 2)) for boxes in tracked]
    firsts = np.cumsum([0, *map(len, spans_s)])
    groups = _Groups(np.concatenate(spans_s), np.repeat(np.arange(len(cameras)), np.diff(firsts)))
    busy = [index for index, spans in enumerate(spans_s) if len(spans)]
    if len(busy) > 1:
        step_s = _step_s([tracked[index] for index in busy], np.concatenate(spans_s))
        views = {index: PlanView(tracked[index], _commonest_kind(tracked), step_s) for index in busy}
        for compare in (_at_once, _by_mosaics):
            links = [
                (odds, firsts[one] + a, firsts[two] + b)
                for one, two in combinations(busy, 2)
                for odds, a, b in compare(views[one], views[two], step_s)
            ]
            for _, a, b in sorted(links, reverse=True):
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


def _commonest_kind(cameras: list[Boxes]) -> int:
    kinds = np.unique(np.concatenate([boxes.kind for boxes in cameras]))
    counts = [[(boxes.kind == kind).sum() for kind in kinds] for boxes in cameras]
    return int(kinds[np.log1p(counts).sum(axis=0).argmax()])


def _at_once(a: PlanView, b: PlanView, step_s: float) -> list[Link]:
    times_s = np.arange(max(a.times_s[0], b.times_s[0]), min(a.times_s[-1], b.times_s[-1]) + 1e-9, step_s)
    moments = [(a.at(time_s), b.at(time_s)) for time_s in times_s]
    if sum(len(one.points) - len(two.points) for one, two in moments) > 0:  # seeds start from the smaller pattern
        return [(odds, x, y) for odds, y, x in _link([(two, one) for one, two in moments], _MIN_EVIDENCE)]
    return _link(moments, _MIN_EVIDENCE)


def _by_mosaics(a: PlanView, b: PlanView, step_s: float) -> list[Link]:
    whole = b.mosaic().whole
    return _link([(patch, whole) for patch in a.mosaic().patches()], _MIN_MOSAIC_EVIDENCE)


def _link(moments: list[Moment], min_evidence: float) -> list[Link]:
    overlays = _cover(moments, min_evidence)
    links = _tally(moments, overlays)
    for _ in range(2):  # what holds over a whole track mends the moments that had it wrong
        known = np.reshape([(a, b) for _, a, b in links], (-1, 2)).astype(int).T
        overlays = {
            index: replace(each, tracks_a=known[0], tracks_b=known[1], covariance=np.diag(each.openness**2) / 4).grow(
                *moments[index], 1
            )
            for index, each in overlays.items()
        }
        links = _tally(moments, overlays)
    return links


def _cover(moments: list[Moment], min_evidence: float) -> dict[int, Overlay]:
    """An overlay for as many moments as can be given one. Stretches that the best seeds do not reach get their own."""
    best: dict[int, tuple[float, Overlay]] = {}
    stretches = [np.arange(len(moments))] if moments else []
    while stretches:
        stretch = stretches.pop()
        keys = np.unique(stretch[((np.arange(_KEYS) + 0.5) * len(stretch) / _KEYS).astype(int)]).tolist()
        trials = sorted((trial for key in keys for trial in _trials(moments, key)), key=lambda trial: -trial[0])
        for evidence, key, overlay in trials[:_TRIALS]:
            if evidence < min_evidence or (key in best and _agree(best[key][1], overlay)):
                continue
            run = _follow(moments, key, overlay, len(moments))
            for index, each in run.items():
                smooth = np.mean([run[near].evidence if near in run else 0 for near in range(index - 12, index + 13)])
                if smooth > best.get(index, (0,))[0]:
                    best[index] = float(smooth), each
        left = stretch[[index not in best for index in stretch.tolist()]]
        if len(left) < len(stretch):
            stretches += [
                part for part in np.split(left, np.flatnonzero(np.diff(left) > 1) + 1) if len(part) >= _MIN_STRETCH
            ]
        elif len(stretch) > 40 * _KEYS:
            stretches += np.array_split(stretch, 2)
    return {index: overlay for index, (_, overlay) in best.items()}


def _trials(moments: list[Moment], key: int) -> list[tuple[float, int, Overlay]]:
    """The seeds that grow best at one moment, each with its mean evidence over the moments around."""
    a, b = moments[key]
    grown = [Overlay.from_seed(seed, a.points).grow(a, b, 10) for seed in find_seeds(a.points, b.points, _SEEDS)]
    distinct: list[Overlay] = []
    for overlay in sorted(grown, key=lambda each: -each.evidence):
        if len(distinct) < 2 and overlay.evidence > 0 and not any(_agree(overlay, other) for other in distinct):
            distinct.append(overlay)
    runs = [_follow(moments, key, overlay, _TRIAL_STEPS) for overlay in distinct]
    return [(float(np.mean([each.evidence for each in run.values()])), key, run[key]) for run in runs]


def _agree(a: Overlay, b: Overlay) -> bool:
    one, two = (set(zip(each.tracks_a.tolist(), each.tracks_b.tolist(), strict=True)) for each in (a, b))
    return len(one & two) > 0.8 * max(len(one), len(two))


def _follow(moments: list[Moment], key: int, overlay: Overlay, steps: int) -> dict[int, Overlay]:
    run = {key: overlay}
    for way in (range(key + 1, min(key + steps + 1, len(moments))), range(key - 1, max(key - steps - 1, -1), -1)):
        last, lost = overlay, 0
        for index in way:
            run[index] = last = last.step_to(*moments[index])
            lost = lost + 1 if last.evidence < -5 else 0
            if lost == _LOST_STEPS:
                break
    return run


def _tally(moments: list[Moment], overlays: dict[int, Overlay]) -> list[Link]:
    """Each pair's odds are summed over all the moments at which both tracks lived."""
    sums: dict[tuple[int, int], float] = defaultdict(float)
    lived: tuple[dict[int, set[int]], ...] = defaultdict(set), defaultdict(set)
    for index, overlay in overlays.items():
        a, b = (snapshot.points for snapshot in moments[index])
        rows, columns, odds = overlay.weigh(a, b, *overlay.surviving(a, b))
        for pair, each in zip(
            zip(a.track[rows].tolist(), b.track[columns].tolist(), strict=True), odds.tolist(), strict=True
        ):
            sums[pair] += max(each - _WORST_ODDS, 0)
        for side, points in zip(lived, (a, b), strict=True):
            for track in points.track.tolist():
                side[track].add(index)
    links = [(total + _WORST_ODDS * len(lived[0][a] & lived[1][b]), a, b) for (a, b), total in sums.items()]
    links = [link for link in links if link[0] > 0]
    odds, rows, columns = np.reshape(links, (-1, 3)).T
    best = [links[index] for index in assign(rows.astype(int), columns.astype(int), odds)]
    # A track that broke in one camera is several there, so the rest may still join where they clash with none.
    partners: tuple[dict[int, list[int]], ...] = defaultdict(list), defaultdict(list)
    chosen = []
    for link in best + sorted(set(links) - set(best), reverse=True):
        _, a, b = link
        if not any(lived[1][b] & lived[1][other] for other in partners[0][a]) and not any(
            lived[0][a] & lived[0][other] for other in partners[1][b]
        ):
            chosen.append(link)
            partners[0][a].append(b)
            partners[1][b].append(a)
    return chosen

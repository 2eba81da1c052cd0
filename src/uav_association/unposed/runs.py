"""Runs of moments through which one overlay holds: found from seeds, then followed forwards and back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uav_association.unposed.overlay import Overlay
from uav_association.unposed.plan_view import Snapshot
from uav_association.unposed.seeds import find_seeds

_KEYS, _SEEDS, _TRIALS, _TRIAL_STEPS = 6, 14, 4, 6
_MIN_STRETCH, _LOST_STEPS, _LOST_EVIDENCE, _SMOOTHING_STEPS = 6, 6, -5.0, 12
_LASTING_STEPS, _LASTING_SHARE, _LASTING_DISCOUNT = 20, 0.75, 2.5
_MIN_PAIRS = 3
Moment = tuple[Snapshot, Snapshot]


@dataclass(frozen=True)
class Run:
    overlays: dict[int, Overlay]  # by moment
    strength: float  # the median evidence around its seed

    @cached_property
    def support(self) -> dict[int, float]:
        """The mean evidence around each moment at which the overlay is of use."""
        around = range(-_SMOOTHING_STEPS, _SMOOTHING_STEPS + 1)
        means = {
            index: sum(self.overlays[index + step].evidence for step in around if index + step in self.overlays)
            / len(around)
            for index, overlay in self.overlays.items()
            if len(overlay.tracks_a) >= _MIN_PAIRS
        }
        return {index: mean for index, mean in means.items() if mean > 0}

    @property
    def pairs(self) -> set[tuple[int, int]]:
        return {pair for overlay in self.overlays.values() if overlay.evidence > 0 for pair in _pairs(overlay)}


def find_runs(moments: list[Moment]) -> list[Run]:
    """Stretches that the best seeds do not reach get seeds of their own."""
    runs: list[Run] = []
    stretches = [np.arange(len(moments))] if moments else []
    while stretches:
        stretch = stretches.pop()
        keys = np.unique(stretch[((np.arange(_KEYS) + 0.5) * len(stretch) / _KEYS).astype(int)]).tolist()
        trials = sorted((trial for key in keys for trial in _trials(moments, key)), key=lambda trial: -trial[0])
        for strength, key, overlay in trials[:_TRIALS]:
            luck = _luck(moments[key])
            if strength > luck / _LASTING_DISCOUNT and not any(_agree(run.overlays.get(key), overlay) for run in runs):
                run = Run(_follow(moments, key, overlay, len(moments)), strength)
                held = sum(each.evidence > luck / _LASTING_DISCOUNT for each in run.overlays.values())
                if strength > luck or held >= max(_LASTING_STEPS, _LASTING_SHARE * len(moments)):
                    runs.append(run)
        left = stretch[[not any(index in run.support for run in runs) for index in stretch.tolist()]]
        if len(left) < len(stretch):
            parts = np.split(left, np.flatnonzero(np.diff(left) > 1) + 1)
            stretches += [part for part in parts if len(part) >= _MIN_STRETCH]
        elif len(stretch) > 40 * _KEYS:
            stretches += np.array_split(stretch, 2)
    return runs


def _luck(moment: Moment) -> float:
    """The evidence that the best of all seeds reaches between unrelated patterns of this size."""
    return 4 * np.log(len(moment[0].points) * len(moment[1].points)) - 4


def _trials(moments: list[Moment], key: int) -> list[tuple[float, int, Overlay]]:
    """The two seeds that grow best at one moment, each with its median evidence over the moments around."""
    a, b = moments[key]
    grown = [Overlay.from_seed(seed, a.points).grow(a, b, 10) for seed in find_seeds(a.points, b.points, _SEEDS)]
    distinct: list[Overlay] = []
    for overlay in sorted(grown, key=lambda each: -each.evidence):
        if len(distinct) < 2 and overlay.evidence > 0 and not any(_agree(overlay, other) for other in distinct):
            distinct.append(overlay)
    runs = [_follow(moments, key, overlay, _TRIAL_STEPS) for overlay in distinct]
    return [(float(np.median([each.evidence for each in run.values()])), key, run[key]) for run in runs]


def _pairs(overlay: Overlay) -> set[tuple[int, int]]:
    return set(zip(overlay.tracks_a.tolist(), overlay.tracks_b.tolist(), strict=True))


def _agree(a: Overlay | None, b: Overlay) -> bool:
    return a is not None and len(_pairs(a) & _pairs(b)) > 0.8 * max(len(a.tracks_a), len(b.tracks_a))


def _follow(moments: list[Moment], key: int, overlay: Overlay, steps: int) -> dict[int, Overlay]:
    run = {key: overlay}
    for way in (range(key + 1, min(key + steps + 1, len(moments))), range(key - 1, max(key - steps - 1, -1), -1)):
        last, lost = overlay, 0
        for index in way:
            run[index] = last = last.step_to(*moments[index])
            lost = lost + 1 if last.evidence < _LOST_EVIDENCE else 0
            if lost == _LOST_STEPS:
                break
    return run

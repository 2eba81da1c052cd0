"""Which tracks of two cameras are one object.

They are compared moment by moment, and by their mosaics, for ground that they saw at different times.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uav_association.assignment import assign
from uav_association.unposed.overlay import Overlay
from uav_association.unposed.plan_view import PlanView
from uav_association.unposed.runs import Moment, Run, find_runs

_WORST_ODDS = -3.0
_MAX_CONTRADICTED, _REVISITED = 0.4, 0.95
Link = tuple[float, int, int]  # how sure, and the two tracks


def find_links(a: PlanView, b: PlanView, step_s: float) -> list[list[Link]]:
    """The links of the way that gave the strongest run, then those of the other."""
    if a.crowd > b.crowd:  # seeds start from the smaller pattern
        return [[(odds, x, y) for odds, y, x in links] for links in find_links(b, a, step_s)]
    times_s = np.arange(max(a.times_s[0], b.times_s[0]), min(a.times_s[-1], b.times_s[-1]) + 1e-9, step_s)
    ways = (
        [(a.at(time_s), b.at(time_s)) for time_s in times_s],
        [(patch, b.mosaic.whole) for patch in a.mosaic.patches()],
    )
    return _best_links(ways, [(run, way) for way, moments in enumerate(ways) for run in find_runs(moments)])


def find_revisits(view: PlanView) -> list[Link]:
    """Between the tracks that one camera made of the same parked vehicles on different passes.

    One row of cars is much like the next, so at some moment nearly every vehicle must have found its partner.
    """
    moments = view.mosaic.revisits()
    runs = [
        (run, 0)
        for run in find_runs(moments)
        if any(len(each.tracks_a) >= _REVISITED * len(moments[k][0].points) for k, each in run.overlays.items())
    ]
    return [link for links in _best_links([moments], runs) for link in links]


def _best_links(ways: Sequence[list[Moment]], runs: list[tuple[Run, int]]) -> list[list[Link]]:
    trusted: dict[int, list[Run]] = defaultdict(list)
    known: set[tuple[int, int]] = set()
    for run, way in sorted(runs, key=lambda each: -each[0].strength):
        if not _contradicts(run.pairs, known):
            trusted[way].append(run)
            known |= run.pairs
    return [_link(ways[way], own) for way, own in trusted.items()]


def _contradicts(pairs: set[tuple[int, int]], known: set[tuple[int, int]]) -> bool:
    """A row of parked cars can be laid on itself in more ways than one."""
    taken_a, taken_b = {a for a, _ in known}, {b for _, b in known}
    judged = {(a, b) for a, b in pairs if a in taken_a or b in taken_b}
    return len(judged - known) > _MAX_CONTRADICTED * len(judged)


def _link(moments: list[Moment], runs: list[Run]) -> list[Link]:
    ranked = sorted((support, index, place) for place, run in enumerate(runs) for index, support in run.support.items())
    overlays = {index: runs[place].overlays[index] for _, index, place in ranked}
    links = _tally(moments, overlays)
    for _ in range(2):  # what holds over a whole track mends the moments that had it wrong
        tracks_a, tracks_b = np.reshape([(a, b) for _, a, b in links], (-1, 2)).astype(int).T
        for index, overlay in overlays.items():
            loose = replace(overlay, tracks_a=tracks_a, tracks_b=tracks_b, covariance=np.diag(overlay.openness**2) / 4)
            overlays[index] = loose.grow(*moments[index], 1)
        links = _tally(moments, overlays)
    return links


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

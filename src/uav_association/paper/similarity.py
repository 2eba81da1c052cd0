"""The cosine similarity of relative positions (equation 2), by which both algorithms compare patterns."""

import numpy as np

from uav_core.arrays import Array
from uav_core.errors import InputError

_MAX_COMPARISONS = 2e9


def position_similarity(queries: Array, points: Array) -> Array:
    """(N, M), from two complex patterns. NaN if either has a single point, and so no relative position.

    Each of a query's n vectors to the other queries takes its largest cosine with a point's vectors to the other
    points, and their sum is divided by n.
    """
    similarity = np.full((len(queries), len(points)), np.nan)
    if min(similarity.shape) < 2:
        return similarity
    if (len(queries) ** 2 + len(points)) * len(points) > _MAX_COMPARISONS:
        raise InputError(
            f"The paper's profile cannot compare {len(queries)} targets with {len(points)} others: its work grows with "
            "the cube of their number. Use the default profile."
        )
    bearings = np.angle(queries - queries[:, None])[~np.eye(len(queries), dtype=bool)].reshape(len(queries), -1)
    for index, point in enumerate(points):
        own = np.sort(np.angle(np.delete(points, index) - point))
        ring = np.concatenate([own[-1:] - 2 * np.pi, own, own[:1] + 2 * np.pi])
        above = np.searchsorted(ring, bearings).clip(1, len(ring) - 1)
        similarity[:, index] = np.cos(np.minimum(ring[above] - bearings, bearings - ring[above - 1])).mean(axis=1)
    return similarity


def best_cues(targets: Array, cues: Array, beta: float) -> list[int | None]:
    """Lines 16 to 21 of Algorithm 1: each target's most similar cue, unless that is less similar than beta."""
    similarity = np.nan_to_num(position_similarity(targets, cues), nan=-np.inf)
    return [int(row.argmax()) if row.max(initial=-np.inf) >= beta else None for row in similarity]

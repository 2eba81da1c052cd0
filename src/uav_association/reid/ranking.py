"""How well vectors find a vehicle again: mAP and ranks, by Market-1501's rules."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from uav_association.reid.crops import CropSet, other_views
from uav_core.arrays import Array
from uav_core.errors import InputError

RANKS = (1, 5, 10)
_MAX_QUERIES, _MADE_VIEWS, _BATCH = 2000, 3, 256


def with_second_views(crops: CropSet) -> tuple[CropSet, bool]:
    """If no vehicle has pictures from two cameras, views are made of each. Also returns whether they were."""
    if len(np.unique([crops.identity, crops.camera], axis=1)[0]) > len(np.unique(crops.identity)):
        return crops, False
    crops = crops[np.repeat(np.unique(crops.identity, return_index=True)[1], _MADE_VIEWS)]
    pixels = other_views(crops.pixels, crops.grey, np.random.default_rng(0)).round().byte().numpy()
    return replace(crops, pixels=pixels, camera=np.arange(len(crops)) % _MADE_VIEWS), True


def rank(crops: CropSet, embed: Callable[[Array], Array]) -> dict[str, dict[str, float]]:
    """For each band. A query's gallery is every other crop of its band, but for its own vehicle from its own camera."""
    vectors = np.concatenate([embed(crops.pixels[start : start + _BATCH]) for start in range(0, len(crops), _BATCH)])
    figures = {}
    for band, rows in (("rgb", np.flatnonzero(~crops.grey)), ("ir", np.flatnonzero(crops.grey))):
        own, gallery, precisions, firsts = crops[rows], vectors[rows], [], []
        for query in range(0, len(rows), len(rows) // _MAX_QUERIES + 1):
            same, similarity = own.identity == own.identity[query], gallery @ gallery[query]
            right = np.sort(similarity[same & (own.camera != own.camera[query])])[::-1]
            if len(right):
                found = 1 + np.arange(len(right))
                places = found + (similarity[~same] >= right[:, None]).sum(axis=1)
                precisions.append((found / places).mean())
                firsts.append(places[0])
        if firsts:
            figures[band] = {
                "vehicles": len(np.unique(own.identity)),
                "queries": len(firsts),
                "map": float(np.mean(precisions)),
                **{f"rank{k}": float(np.mean(np.array(firsts) <= k)) for k in RANKS},
            }
    if not figures:
        raise InputError("No vehicle has pictures from two cameras in one band.")
    return figures

"""What a perfect result would be, in the form that `uav_report.scoring` reads."""

from typing import Any

import numpy as np

from uav_core.arrays import Array
from uav_core.camera import View
from uav_sim.sar_pass import NO_VEHICLE, SimulatedPass
from uav_sim.scene import Vehicles

_CLEAR_MARGIN_PX, _CLEAR_CUE_MARGIN_PX, _GLIMPSE_MARGIN_PX = 25, 60, -45
_CLEAR_S = 2.0  # what was in view for less counts neither way


def make_truth(vehicles: Vehicles, sar: SimulatedPass, views: dict[str, list[View]], times_s: Array) -> dict[str, Any]:
    def seconds_in_view(xy: Array, velocity: Array | float, margin_px: float) -> Array:
        """(UAVs, N)"""
        frames = [
            [view.sees(xy + velocity * t, margin_px) for view, t in zip(own, times_s, strict=True)]
            for own in views.values()
        ]
        return np.sum(frames, axis=1) * (times_s[1] - times_s[0])

    uavs = np.array(list(views))
    seen = seconds_in_view(vehicles.xy, vehicles.velocity, _CLEAR_MARGIN_PX) >= _CLEAR_S
    glimpsed = seconds_in_view(vehicles.xy, vehicles.velocity, _GLIMPSE_MARGIN_PX) > 0
    sar_ids = dict(zip(sar.vehicle.tolist(), sar.ids, strict=True))
    targets = [
        {
            "east": round(float(vehicles.xy[k, 0]), 3),
            "north": round(float(vehicles.xy[k, 1]), 3),
            "velocity": vehicles.velocity[k].round(3).tolist(),
            "class": str(vehicles.kind[k]),
            "sar_id": sar_ids.get(k),
            "seen_by": uavs[seen[:, k]].tolist(),
            "glimpsed_by": uavs[glimpsed[:, k]].tolist(),
            "required": bool(seen[:, k].any()),
        }
        for k in range(len(vehicles))
    ]
    clear = (seconds_in_view(sar.true_xy, 0, _CLEAR_CUE_MARGIN_PX) >= _CLEAR_S).any(axis=0) & (
        sar.vehicle == NO_VEHICLE
    )
    never = seconds_in_view(sar.true_xy, 0, _GLIMPSE_MARGIN_PX).sum(axis=0) == 0
    verdicts = {
        cue: "sar_rejected" if clear[k] else "sar_unseen" for k, cue in enumerate(sar.ids) if clear[k] or never[k]
    }
    cues = dict(zip(sar.ids, (sar.true_xy + sar.offset).round(3).tolist(), strict=True))
    return {"targets": targets, "sar_verdicts": verdicts, "cues": cues}

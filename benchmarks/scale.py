"""A fleet ten times as large, and a mission ten times as long:  python benchmarks/scale.py"""

import time
import tracemalloc
from functools import partial
from itertools import groupby

import numpy as np
from flights import fly, fuse, track
from timing import medians_s

from uav_association.fusion.live import LiveMap
from uav_core.poses import NS
from uav_core.settings import Settings
from uav_report.scoring import Truth, score
from uav_sim.kinds import MissionKind
from uav_sim.mission import Mission

# One vehicle to 260 m² in both.
SMALL = MissionKind(uavs=4, length_m=310, lane_spacing_m=40, scattered=200)
LARGE = MissionKind(uavs=16, length_m=803, lane_spacing_m=40, scattered=2000)
LONG = MissionKind(uavs=2, length_m=4000, scattered=1000, driving=40)


def peak_mb(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def fleets():
    missions = [Mission(kind, 1000) for kind in (SMALL, LARGE)]
    flights = list(map(fly, missions))
    tracking_s = medians_s(*(partial(track, each) for each in flights), runs=1)
    jobs = [partial(fuse, track(each), mission.cues) for each, mission in zip(flights, missions, strict=True)]
    for mission, job, own_s, fusion_s in zip(missions, jobs, tracking_s, medians_s(*jobs, runs=3), strict=True):
        figures = score(job().targets, Truth.model_validate(mission.truth))
        print(
            f"{len(mission.flights)} UAVs, {len(mission.scene.vehicles)} vehicles: "
            f"target_f1 {figures['target_f1']:.3f}, sar_f1 {figures['sar_f1']:.3f}; "
            f"trackers {own_s:.2f} s, fusion {fusion_s:.3f} s and {peak_mb(job):.1f} MB",
            flush=True,
        )


def live():
    mission, live_map, times_s, whole = Mission(LONG, 1000), LiveMap(Settings()), [], []
    live_map.set_cues(mission.cues)
    for _, bulletins in groupby(track(fly(mission), every_s=2), lambda bulletin: bulletin.stamp_ns // (2 * NS)):
        start_s = time.process_time()
        for bulletin in bulletins:
            live_map.receive(bulletin)
        result = live_map.update()
        times_s.append(time.process_time() - start_s)
        whole.append(live_map.is_whole)
    for part, (own_s, own) in enumerate(zip(np.array_split(times_s, 5), np.array_split(whole, 5), strict=True), 1):
        print(
            f"fifth {part} of {mission.duration_s:.0f} s: median {1000 * np.median(own_s):.0f} ms, mean "
            f"{1000 * own_s.mean():.0f} ms, longest {1000 * own_s.max():.0f} ms, {own.sum()} whole maps"
        )
    for name, each in (("the last update", result), ("the whole map", live_map.update(whole=True))):
        figures = score(each.targets, Truth.model_validate(mission.truth))
        print(f"{name}: target_f1 {figures['target_f1']:.3f}, sar_f1 {figures['sar_f1']:.3f}")


if __name__ == "__main__":
    fleets()
    live()

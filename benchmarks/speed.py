"""The detector, tracker, fusion and replay, on a small and a large input:  python benchmarks/speed.py [PEER.onnx]

PEER.onnx is another detector's network with one float input of 1 x 3 x 512 x 640. It is timed in turn with ours.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from esm_detector.detector import SHIPPED_WEIGHTS, Detector
from uav_association.fusion.fusion import Fusion
from uav_association.tracking.onboard import Onboard
from uav_cli.replay import replay
from uav_core.bags import open_recording
from uav_core.feed import Feed
from uav_core.messages import read_image
from uav_core.settings import Settings
from uav_learning.runtime import Runtime
from uav_sim.kinds import MISSION_KINDS, MissionKind
from uav_sim.mission import Mission
from uav_sim.recorder import write_mission

MISSIONS = {
    "boxes, 2 UAVs, 5 vehicles": (MISSION_KINDS["five"], ()),
    "boxes, 8 UAVs, 1000 vehicles": (MissionKind(uavs=8, length_m=900, lane_spacing_m=40, scattered=1000), ()),
    "RGB and IR, 2 UAVs, 29 vehicles": (MISSION_KINDS["town"], ("rgb", "ir")),
}


def medians_s(*jobs: Callable[[], object], runs: int) -> list[float]:
    """The jobs take turns, so that a drift in the machine's speed affects all alike."""
    times = np.zeros((runs, len(jobs)))
    for run, job in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[job]()
        times[run, job] = time.perf_counter() - start
    return np.median(times, axis=0).tolist()


def time_detector(mission: Mission, peer: str | None) -> None:
    pictures = [message for _, topic, message in mission.records() if "uav1" in topic and "image_raw" in topic]
    rgb, ir = read_image(pictures[88], "rgb"), read_image(pictures[89], "ir")
    large, detector, runtime = cv2.resize(rgb, (4000, 3200)), Detector(), Runtime(SHIPPED_WEIGHTS)
    planes = np.ascontiguousarray(rgb.transpose(2, 0, 1)[None])
    jobs = {
        "network, 640 x 512": lambda: runtime(rgb=planes, ir=ir[None, None]),
        "pictures to boxes, 640 x 512": lambda: detector.detect(rgb, ir),
        "picture to boxes, 4000 x 3200 at 2 cm a pixel": lambda: detector.detect(large, None, 0.0208),
    }
    if peer:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(os.cpu_count(), 4)
        options.add_session_config_entry("session.force_spinning_stop", "1")
        session, floats = onnxruntime.InferenceSession(peer, options), planes.astype(np.float32) / 255
        jobs["the peer's network"] = lambda: session.run(None, {session.get_inputs()[0].name: floats})
    for name, seconds in zip(jobs, medians_s(*jobs.values(), runs=100), strict=True):
        print(f"{name}: {seconds * 1000:.1f} ms")


def time_association(mission: Mission, bag: Path) -> str:
    settings, fusion, tracking_s, frames = Settings(), Fusion(), 0.0, 0
    feeds = {flight.name: Feed(settings) for flight in mission.flights}
    trackers = {uav: Onboard(uav, feed.placer, settings.tracker) for uav, feed in feeds.items()}
    with open_recording([bag]) as recording:
        for entry in recording.messages():
            for uav in entry.uavs:
                feeds[uav].push(entry.topic, entry.message)
                for frame in feeds[uav].frames():
                    start_s = time.perf_counter()
                    trackers[uav].track(frame)
                    tracking_s, frames = tracking_s + time.perf_counter() - start_s, frames + 1
    fusion.cues = mission.cues
    for bulletin in (bulletin for tracker in trackers.values() for bulletin in tracker.bulletins()):
        fusion.receive(bulletin)
    (fusion_s,) = medians_s(fusion.solve, runs=5)
    return f"tracker {tracking_s / frames * 1000:.2f} ms a frame over {frames} frames, fusion {fusion_s * 1000:.0f} ms"


def time_replay(mission: Mission, folder: Path) -> str:
    def read() -> None:
        with open_recording([folder / "bag"]) as recording:
            sum(1 for _ in recording.messages())

    command = [
        sys.executable,
        "-m",
        "uav_cli",
        "replay",
        folder / "bag",
        "--sar",
        folder / "sar.csv",
        "--out",
        folder / "out",
    ]
    seconds = medians_s(
        read,
        lambda: replay([folder / "bag"], mission.cues),
        lambda: subprocess.run(command, check=True, capture_output=True),
        runs=3,
    )
    return "deserialising alone {:.2f} s, library {:.2f} s, command {:.2f} s".format(*seconds)


if __name__ == "__main__":
    time_detector(Mission(MISSION_KINDS["town"], 1000, ("rgb", "ir")), next(iter(sys.argv[1:]), None))
    for name, (kind, bands) in MISSIONS.items():
        with tempfile.TemporaryDirectory() as scratch:
            mission, folder = Mission(kind, 1000, bands), Path(scratch)
            write_mission(mission, folder, lambda done, total: None)
            print(f"{name}, {mission.duration_s:.0f} s of flight: {time_replay(mission, folder)}")
            if not bands:
                print(f"  {time_association(mission, folder / 'bag')}")

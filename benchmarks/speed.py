"""The detector, tracker, fusion and replay, on a small and a large input:  python benchmarks/speed.py"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from flights import fly, track
from timing import medians_s

from esm_detector.detector import Detector
from uav_association.fusion.fusion import Fusion
from uav_cli.replay import replay
from uav_core.bags import open_recording
from uav_core.messages import read_image
from uav_core.pictures import write_picture
from uav_sim.kinds import MISSION_KINDS, MissionKind
from uav_sim.mission import Mission
from uav_sim.recorder import write_mission

MISSIONS = {
    "boxes, 2 UAVs, 5 vehicles": (MISSION_KINDS["five"], ()),
    "boxes, 8 UAVs, 1000 vehicles": (MissionKind(uavs=8, length_m=900, lane_spacing_m=40, scattered=1000), ()),
    "RGB and IR, 2 UAVs, 29 vehicles": (MISSION_KINDS["town"], ("rgb", "ir")),
}


def time_detector(mission: Mission, folder: Path) -> None:
    pictures = [message for _, topic, message in mission.records() if "uav1" in topic and "image_raw" in topic]
    rgb, ir = read_image(pictures[88], "rgb"), read_image(pictures[89], "ir")
    close, wide, detector = cv2.resize(rgb, (4000, 3200)), np.tile(rgb, (6, 6, 1)), Detector()
    jobs = {
        "640 x 512, both bands": lambda: detector.detect(rgb, ir, 0.13),
        "4000 x 3200 at 2 cm a pixel": lambda: detector.detect(close, None, 0.0208),
        "4000 x 3200, scale not known": lambda: detector.detect(close),
        "3840 x 3072 at 13 cm a pixel, in tiles": lambda: detector.detect(wide, None, 0.13),
    }
    for name, job in jobs.items():
        print(f"detect, {name}: {medians_s(job, runs=15)[0] * 1000:.1f} ms for {len(job())} boxes")
    for count in (1, 500):
        for number in range(count):
            write_picture(folder / "rgb" / f"{number}.jpg", rgb)
            write_picture(folder / "ir" / f"{number}.jpg", ir)
        job = partial(command, "detect", "--rgb", folder / "rgb", "--ir", folder / "ir", "--out", folder / "boxes.json")
        print(f"the detect command, {count} pairs of JPEG files: {medians_s(job, runs=3)[0]:.2f} s")


def command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "uav_cli", *map(str, arguments)], check=True, capture_output=True)


def time_association(mission: Mission) -> str:
    flights, fusion = fly(mission), Fusion()
    (tracking_s,), frames = (
        medians_s(partial(track, flights), runs=1),
        sum(len(each.frames) for each in flights.values()),
    )
    fusion.cues = mission.cues
    for bulletin in track(flights):
        fusion.receive(bulletin)
    (fusion_s,) = medians_s(fusion.solve, runs=5)
    return f"tracker {tracking_s / frames * 1000:.2f} ms a frame over {frames} frames, fusion {fusion_s * 1000:.0f} ms"


def time_replay(mission: Mission, folder: Path) -> str:
    def read() -> None:
        with open_recording([folder / "bag"]) as recording:
            sum(1 for _ in recording.messages())

    seconds = medians_s(
        read,
        lambda: replay([folder / "bag"], mission.cues),
        lambda: command("replay", folder / "bag", "--sar", folder / "sar.csv", "--out", folder / "out"),
        runs=3,
    )
    return "deserialising alone {:.2f} s, library {:.2f} s, command {:.2f} s".format(*seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_detector(Mission(MISSION_KINDS["town"], 1000, ("rgb", "ir")), Path(scratch))
    for name, (kind, bands) in MISSIONS.items():
        with tempfile.TemporaryDirectory() as scratch:
            mission, folder = Mission(kind, 1000, bands), Path(scratch)
            write_mission(mission, folder, lambda done, total: None)
            print(f"{name}, {mission.duration_s:.0f} s of flight: {time_replay(mission, folder)}")
            if not bands:
                print(f"  {time_association(mission)}")

"""The figures of docs/accuracy.md.

python benchmarks/accuracy.py                  ten seeds of each kind of simulated mission
python benchmarks/accuracy.py FOLDER...        missions on disk, each with bag/, sar.csv and truth.json
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from sar_bridge.cue_list import read_cues
from uav_cli.replay import replay
from uav_report.scoring import read_truth, score
from uav_sim.kinds import MISSION_KINDS
from uav_sim.mission import Mission
from uav_sim.recorder import write_mission

SEEDS = range(1000, 1010)  # not used for tuning, training or tests
FIGURES = ("target_f1", "cross_uav", "class_accuracy", "sar_f1", "sar_verdicts", "real_cues_kept", "error_m")


def on_disk(folder: Path) -> dict[str, float]:
    return score(replay([folder / "bag"], read_cues(folder / "sar.csv")).map.targets, read_truth(folder / "truth.json"))


def simulated(kind: str, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        mission = Mission(MISSION_KINDS[kind], seed, ("rgb", "ir") if kind == "town" else ())
        write_mission(mission, Path(scratch), lambda done, total: None)
        return on_disk(Path(scratch))


def row(name: str, runs: list[dict[str, float]]) -> None:
    print(f"| `{name}` |", *(f"{np.mean([run[figure] for run in runs]):.3f} |" for figure in FIGURES), flush=True)


if __name__ == "__main__":
    print("| Mission |", *(f"{figure} |" for figure in FIGURES))
    for folder in map(Path, sys.argv[1:]):
        row(folder.name, [on_disk(folder)])
    for kind in () if sys.argv[1:] else MISSION_KINDS:
        row(kind, [simulated(kind, seed) for seed in SEEDS])

"""Seeded simulated missions. The floors stand just under today's results, so a change that maps worse fails."""

import numpy as np
import pytest

from uav_cli.replay import replay
from uav_report.scoring import Truth, score
from uav_sim.kinds import MISSION_KINDS
from uav_sim.mission import Mission
from uav_sim.recorder import write_bag


def shortfalls(missions, folder, floors):
    figures = []
    for index, mission in enumerate(missions):
        write_bag(mission.records(), folder / str(index))
        figures.append(
            score(replay([folder / str(index)], mission.cues).map.targets, Truth.model_validate(mission.truth))
        )
    means = {name: np.mean([each[name] for each in figures]) for name in figures[0]}
    assert means["error_m"] < 0.55
    return {name: means[name] for name, floor in floors.items() if means[name] < floor}


@pytest.mark.parametrize(
    ("kind", "seeds"),
    [("five", 6), ("scattered", 3), ("oblique", 3), ("road", 3), ("lot", 1), ("traffic", 2), ("fleet", 1)],
)
def test_faulty_boxes_give_a_clean_map(kind, seeds, tmp_path):
    floors = {
        "target_f1": 0.985,
        "cross_uav": 0.98,
        "class_accuracy": 0.99,
        "sar_f1": 0.98,
        "sar_verdicts": 0.96,
        "real_cues_kept": 1,
    }
    floors |= {"target_f1": 0.98, "cross_uav": 0.94} if kind == "traffic" else {}
    assert shortfalls((Mission(MISSION_KINDS[kind], 500 + seed) for seed in range(seeds)), tmp_path, floors) == {}


@pytest.mark.parametrize(
    ("bands", "night"), [(("rgb", "ir"), False), (("rgb", "ir"), True), (("rgb",), False), (("ir",), False)]
)
def test_the_shipped_detector_maps_simulated_pictures(bands, night, tmp_path):
    floors = {"target_f1": 0.96, "cross_uav": 0.92, "sar_f1": 0.98, "real_cues_kept": 1}
    assert shortfalls([Mission(MISSION_KINDS["town"], 500, bands, night)], tmp_path, floors) == {}

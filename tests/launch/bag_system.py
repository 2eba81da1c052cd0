"""bag.launch.py from start to end, with TF for the mount, the viewer, and vision_msgs beside the boxes."""

import sys
import tempfile
import unittest
from pathlib import Path

import launch_testing
import numpy as np
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parent)]
from helpers import assert_same_targets, read_targets
from system import launch_under_test, watch

from uav_cli.replay import replay
from uav_sim.kinds import MISSION_KINDS
from uav_sim.mission import Mission
from uav_sim.recorder import write_mission

SCRATCH = tempfile.TemporaryDirectory()
FOLDER, MISSION = Path(SCRATCH.name), Mission(MISSION_KINDS["five"], 500, ("rgb", "ir"))


def generate_test_description():
    write_mission(MISSION, FOLDER, lambda done, total: None)
    (FOLDER / "fleet.yaml").write_text("live: {publish_detections: true, out: out}\nsar: {file: sar.csv}")
    return launch_under_test("bag", bag=FOLDER / "bag", config=FOLDER / "fleet.yaml", viewer="true")


def has_a_confirmed_box(image):
    return (np.array(image.data).reshape(-1, 3) == (60, 160, 255)).all(axis=1).sum() > 100


class WhilePlaying(unittest.TestCase):
    def test_the_viewer_and_vision_msgs_show_the_vehicles(self, proc_output):
        watch(
            (Image, "/uav1/viewer/image", has_a_confirmed_box),
            (Detection2DArray, "/uav2/detections", lambda array: array.detections),
        )
        proc_output.assertWaitFor("The recording has ended", timeout=120)


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_the_saved_map_is_the_one_that_replay_makes(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
        live = read_targets((FOLDER / "out" / "targets.geojson").read_text())
        assert_same_targets(live, replay([FOLDER / "bag"], MISSION.cues).map.targets)

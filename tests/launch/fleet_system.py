"""fleet.launch.py with another detector's vision_msgs boxes, a tilted mount from TF, and recording."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import launch_testing
from ament_index_python.packages import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parent)]
from helpers import assert_same_targets, read_targets
from system import launch_under_test, watch

from uav_cli.replay import replay
from uav_sim.kinds import MissionKind
from uav_sim.mission import Mission
from uav_sim.recorder import write_mission

SCRATCH = tempfile.TemporaryDirectory()
FOLDER, MISSION = Path(SCRATCH.name), Mission(MissionKind(length_m=55, scattered=8, tilt_deg=30), 500)


def generate_test_description():
    write_mission(MISSION, FOLDER, lambda done, total: None)
    (FOLDER / "fleet.yaml").write_text("uavs: [uav1, uav2]\nlive: {out: out}\nsar: {file: sar.csv}")
    return launch_under_test("fleet", config=FOLDER / "fleet.yaml", detector="false", record="true")


def waits_for_odom(node):
    return (
        DiagnosticArray,
        "/diagnostics",
        lambda array: any(s.name == node and "odom" in s.message for s in array.status),
    )


class WhileRunning(unittest.TestCase):
    def test_the_nodes_wait_for_their_topics_and_then_hear_them(self):
        watch(*(waits_for_odom(f"/{uav}/{node}") for uav in ("uav1", "uav2") for node in ("tracker", "recorder")))
        player = Path(get_package_prefix("uav_perception"), "lib", "uav_perception", "player")
        subprocess.run([player, "--ros-args", "-p", f"player.bags:=[{FOLDER / 'bag'}]"], check=True, timeout=120)


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_the_saved_map_and_the_recordings_give_replays_targets(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
        offline = replay([FOLDER / "bag"], MISSION.cues).map.targets
        assert_same_targets(read_targets((FOLDER / "out" / "targets.geojson").read_text()), offline)
        assert_same_targets(replay(sorted((FOLDER / "out").glob("uav*")), MISSION.cues).map.targets, offline)

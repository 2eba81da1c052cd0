"""What the flight in Gazebo rests on, without Gazebo. tests/sim flies it."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from uav_core.errors import InputError
from uav_core.poses import NS
from uav_core.settings import SimSettings
from uav_nodes.plan import plan
from uav_sim.gazebo.crossing import bridge_table
from uav_sim.gazebo.lockstep import FRAME_NS, START_NS, STEP_NS, Lockstep, mission_time_s
from uav_sim.gazebo.world import write_world
from uav_sim.kinds import VEHICLE_KINDS
from uav_sim.mission import Mission
from uav_sim.solids import Solid, normals
from uav_sim.vehicle_art import vehicle_sprite


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a `gz` that says only its version, and perhaps a ros_gz_bridge, where the launch looks for them."""

    def put(version, bridge=True):
        for file in ("gz", "lib/ros_gz_bridge/parameter_bridge")[: 1 + bridge] if version else ():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(f"#!/bin/sh\necho {version}")
            (tmp_path / file).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
        monkeypatch.chdir(tmp_path)

    return put


def test_on_a_stock_jazzy_the_launch_gives_ros_gz_bridge_the_table(install, tmp_path):
    install("8.9.0")
    *nodes, bridge, simulator = plan("sim", {"uavs": "3", "out": "run", "rviz": "true"})
    assert (bridge.package, bridge.executable) == ("ros_gz_bridge", "parameter_bridge")
    assert bridge.environment == simulator.environment != plan("sim", {})[-1].environment
    with (tmp_path / bridge.parameters["config_file"]).open() as table:
        assert yaml.safe_load(table) == bridge_table(["uav1", "uav2", "uav3"])
    assert [node.namespace for node in nodes if node.executable == "detector"] == ["/uav1", "/uav2", "/uav3"]
    assert [node.executable for node in nodes if not node.ends_launch] == ["rviz2"]
    assert simulator.parameters["sim.rate"] == 1


def test_an_earlier_flight_is_kept_where_no_node_takes_it_for_this_one(install, tmp_path):
    install("8.9.0")
    plan("sim", {"out": "run"})
    (tmp_path / "run" / "simulation" / "sar.csv").write_text("earlier")
    plan("sim", {"out": "run"})
    (kept,) = (tmp_path / "run").rglob("sar.csv")
    assert kept.parent.parent.name.startswith("before-")


@pytest.mark.parametrize(
    ("installed", "arguments", "cause"),
    [
        ([None], {}, "Gazebo Harmonic or later .* is not installed"),
        (["Invalid arguments"], {}, "Gazebo Harmonic or later"),  # Gazebo Classic
        (["7.9.0"], {}, "Gazebo Harmonic or later"),
        (["8.9.0", False], {}, "neither ros_gz_bridge nor the Python module gz.transport13"),
        (["8.9.0"], {"uavs": "0"}, "'sim.uavs' cannot be '0'"),
        (["8.9.0"], {"scene": "city"}, "no kind of mission 'city'"),
    ],
)
def test_what_is_missing_stops_the_launch_before_anything_is_written(install, tmp_path, installed, arguments, cause):
    install(*installed)
    with pytest.raises(InputError, match=cause):
        plan("sim", arguments)
    assert not (tmp_path / "missions").exists()


def test_the_world_has_the_scenes_vehicles_its_files_and_just_the_topics_of_the_table(tmp_path):
    mission = Mission.of(SimSettings(uavs=3, seed=500))
    world, vehicles = ET.parse(write_world(mission, mission.looks(), tmp_path)), mission.scene.vehicles
    places = [world.findtext(f".//model[@name='{kind}_{k}']/pose").split()[:2] for k, kind in enumerate(vehicles.kind)]
    assert np.array(places, float) == pytest.approx(vehicles.xy)
    files = {each.text for tag in ("uri", "albedo_map", "heat_signature") for each in world.iter(tag)}
    assert files == {file.name for file in tmp_path.iterdir()} - {"world.sdf"}
    topics = {each.text for tag in ("topic", "odom_topic", "camera_info_topic") for each in world.iter(tag)}
    topics.add(world.find(".//input").get("topic"))
    assert topics == {row["topic_name"] for row in bridge_table(["uav1", "uav2", "uav3"])}


@given(st.sampled_from(list(VEHICLE_KINDS)), st.floats(-4, 4), st.integers(0, 1000))
def test_a_vehicles_shape_faces_outwards_and_fills_its_size(kind, heading, seed):
    size_m = np.array([VEHICLE_KINDS[kind].length_m[0], VEHICLE_KINDS[kind].width_m[0]])
    sprite = vehicle_sprite(kind, size_m, False, np.random.default_rng(seed))
    triangles = Solid(sprite.tiers, size_m, sprite.height_m, np.array([30, -20]), heading).triangles()
    own = Rotation.from_euler("z", -heading).apply(triangles.reshape(-1, 3) - [30, -20, 0])
    assert np.ptp(own, axis=0) == pytest.approx([*size_m, sprite.height_m])
    volume = (normals(triangles)[:, 2] / 2 * triangles[..., 2].mean(axis=1)).sum()
    assert 0.55 < volume / size_m.prod() / sprite.height_m <= 1


@pytest.mark.parametrize("holds_back", [0, 1])
def test_the_lockstep_flies_the_course_and_never_runs_ahead_of_a_slow_detector(holds_back):
    """Gazebo stands in here: it takes a twist one step late, and may hold the last step back."""
    (flight,) = Mission.of(SimSettings(uavs=1, seed=500)).flights
    lockstep, rng = Lockstep([flight]), np.random.default_rng(0)
    start = flight.true_poses(np.zeros(1))
    position, attitude, held = start.position[0], start.attitude[0], lockstep.twist("uav1")
    asked, owed, now_ns, answered, gaps_m = held, 1 + holds_back, START_NS, lockstep.answered["uav1"], []
    for _ in range(5000):
        for _ in range(owed - holds_back):
            position = position + attitude.apply(held[0]) * STEP_NS / NS
            attitude *= Rotation.from_rotvec(held[1] * STEP_NS / NS)
            held, now_ns, owed = asked, now_ns + STEP_NS, owed - 1
            lockstep.add_pose("uav1", now_ns, [*position, *attitude.as_quat()])
        gaps_m.append(np.linalg.norm(flight.true_poses(np.array([mission_time_s(now_ns)])).position - position))
        assert now_ns - (answered[-1] if answered else START_NS) <= 6 * FRAME_NS
        if rng.random() < 0.3:
            answered += lockstep.frame_stamps_ns[len(answered) : len(answered) + 1]
        if steps := lockstep.grant():
            asked, owed = lockstep.twist("uav1"), owed + steps
        if lockstep.ended:
            break
    assert answered == list(range(START_NS + FRAME_NS, lockstep.end_ns + 1, FRAME_NS))
    assert max(gaps_m) < 0.5

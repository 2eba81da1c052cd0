import cv2
import numpy as np
import pytest
import shapely
from helpers import CAMERA, view_from
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from uav_core.camera import Camera, View, transform_points
from uav_core.geodesy import Origin
from uav_core.poses import NS, Pose, PoseHistory, TransformTree, to_matrix

views = st.builds(
    view_from, st.floats(-500, 500), st.floats(-500, 500), st.floats(20, 150), st.floats(45, 90), st.floats(-180, 180)
)
pixels = st.tuples(st.floats(1, 639), st.floats(1, 511)).map(lambda pixel: np.array([pixel]))
angles = st.tuples(*[st.floats(-3, 3)] * 3)


def test_a_camera_that_looks_down_has_the_nose_at_the_top_and_the_right_wing_on_the_right():
    ground = view_from(100, 50, height=62).to_ground(np.array([[320.0, 156], [420, 256]]))
    assert ground == pytest.approx(np.array([[110, 50], [100, 40]]))


@given(views, pixels)
def test_a_pixel_put_on_the_ground_is_seen_at_that_pixel(view, pixel):
    ground = view.to_ground(pixel)
    assert transform_points(view.pixel_from_ground, ground) == pytest.approx(pixel, abs=1e-5)
    assert transform_points(view.ground_from_pixel, pixel) == pytest.approx(ground, abs=1e-5)
    assert view.sees(ground).all()


@given(st.floats(-30, 90), st.floats(20, 150), pixels)
def test_nothing_is_placed_near_the_horizon(pitch, height, pixel):
    view = view_from(0, height=height, pitch=pitch)
    places = np.vstack([view.to_ground(pixel), view.footprint(0, max_m_per_px=10)])
    assert not (np.hypot(*places.T) > 5 * height).any()


@given(views)
def test_the_footprint_is_in_view_and_seen_finely_enough(view):
    corners = view.footprint(10, max_m_per_px=0.3)
    assert shapely.Polygon(corners).is_valid
    assert view.sees(corners, 9).all()
    assert view.metres_per_pixel(corners).max() < 0.3001


def test_lens_distortion_is_taken_out():
    nadir, lens = view_from(0), np.array([-0.2, 0.05, 0.001, 0, 0])
    in_camera = (np.array([[25.0, -30, 0]]) - nadir.position) @ nadir.world_from_optical
    pixel = cv2.projectPoints(in_camera, np.zeros(3), np.zeros(3), CAMERA.matrix, lens)[0][0]
    view = View(Camera(640, 512, CAMERA.matrix, lens), nadir.position, nadir.world_from_optical)
    assert view.to_ground(pixel) == pytest.approx(np.array([[25, -30]]), abs=0.02)


@given(st.floats(-85, 85), st.floats(-180, 180), st.floats(-100, 4000), st.tuples(*[st.floats(-2e4, 2e4)] * 2))
def test_metres_survive_the_trip_through_degrees_anywhere_on_earth(latitude, longitude, altitude, xy):
    origin = Origin(latitude, longitude, altitude)
    assert origin.to_local(*origin.to_geodetic(np.array(xy))) == pytest.approx(np.array(xy), abs=0.02)


@given(angles, st.sampled_from([1, -1]))
def test_a_pose_between_two_poses_lies_between_them(turn, sign):
    first = Rotation.from_rotvec(turn)
    history = PoseHistory(max_gap_s=1.1)
    history.add(Pose(NS, "odom", "body", (4, 0, 0, *sign * (first * Rotation.from_rotvec([0, 0, 0.2])).as_quat())))
    history.add(Pose(0, "odom", "body", (0, 0, 0, *first.as_quat())))
    matrix = to_matrix(history.at(NS // 4))
    assert matrix[:3, 3] == pytest.approx([1, 0, 0])
    assert matrix[:3, :3] == pytest.approx((first * Rotation.from_rotvec([0, 0, 0.05])).as_matrix(), abs=1e-3)
    assert history.at(NS + 1) is None


@given(angles, angles, angles)
def test_transforms_chain_through_a_common_parent(a, b, c):
    tree, matrices = TransformTree(1.0), []
    for parent, child, turn in (("root", "body", a), ("root", "gimbal", b), ("gimbal", "camera", c)):
        pose = Pose(5, parent, child, (*turn, *Rotation.from_rotvec(turn).as_quat()))
        tree.add(pose, static=child != "gimbal")
        matrices.append(to_matrix(pose.values))
    assert tree.lookup("body", "camera", 5) == pytest.approx(
        np.linalg.inv(matrices[0]) @ matrices[1] @ matrices[2], abs=1e-9
    )
    assert tree.lookup("body", "camera", 6) is None
    assert tree.lookup("body", "elsewhere", 5) is None

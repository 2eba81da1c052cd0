import csv
import gzip
import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import view_from
from hypothesis import given
from hypothesis import strategies as st

from uav_association.unposed.boxes import NO_ID, Boxes
from uav_association.unposed.matching import share_ids
from uav_association.unposed.tracks import fill_gaps, find_tracks
from uav_cli.match import match_files
from uav_cli.replay import replay
from uav_core.camera import transform_points
from uav_core.errors import InputError
from uav_core.settings import TrackerSettings
from uav_report.mot_files import read_mot
from uav_sim.boxes import FaultyDetector
from uav_sim.kinds import MISSION_KINDS, MissionKind
from uav_sim.mission import Mission
from uav_sim.recorder import write_bag
from uav_sim.renderer import true_boxes
from uav_sim.scene import make_scene

STREET, FRAMES_S = MissionKind(length_m=90, scattered=12, kerbside=10, driving=6), np.arange(60) / 10


def film(seed, path, kind=STREET):
    """A scene's true boxes from `path(time)`, under their vehicles' own ids."""
    vehicles, rng, parts = make_scene(kind, np.random.default_rng(seed)).vehicles, np.random.default_rng(seed), []
    for time_s in FRAMES_S:
        ids = np.flatnonzero(path(time_s).sees(vehicles.at(time_s), 10))
        low, high = np.hsplit(true_boxes(vehicles[ids], path(time_s), time_s) + rng.normal(0, 0.5, (len(ids), 4)), 2)
        parts.append(Boxes(np.full(len(ids), time_s), ids, np.hstack([low, high - low]), np.ones(len(ids)), 0 * ids))
    return Boxes.join(parts)


def from_above(time_s):
    return view_from(30 + 5 * time_s, yaw=4 * time_s)


def from_the_side(time_s):
    return view_from(50, -70 + 2 * time_s, height=50, pitch=35, yaw=90)


def to_text(boxes, ids):
    rows = zip(boxes.time_s, ids, boxes.box, strict=True)
    return "".join(
        f"{round(10 * t) + 1},{id},{x:.1f},{y:.1f},{w:.1f},{h:.1f},1,-1,-1,-1\n" for t, id, (x, y, w, h) in rows
    )


def agreement(views, shared):
    """F1 of the pairs of true ids that share an id."""
    one, two = (set(zip(view.id.tolist(), ids.tolist(), strict=True)) for view, ids in zip(views, shared, strict=True))
    found = {(a, b) for a, x in one for b, y in two if x == y != NO_ID}
    return 2 * sum(a == b for a, b in found) / (len(found) + len(set(views[0].id) & set(views[1].id)))


@pytest.mark.parametrize("seed", range(500, 503))
def test_an_overhead_and_an_oblique_camera_get_shared_ids(seed):
    views = [film(seed, from_above), film(seed, from_the_side)]
    assert agreement(views, share_ids([views[0], replace(views[1], id=99 - views[1].id)])) > 0.9


def test_three_cameras_share_ids_and_a_fourth_over_other_ground_keeps_its_own():
    views = [
        film(500, from_above),
        film(500, from_the_side),
        film(500, lambda t: view_from(55, yaw=130)),
        film(7, from_above),
    ]
    shared = share_ids(views)
    assert agreement(views[::2], shared[::2]) > 0.9
    assert not set(shared[3]) & set(np.concatenate(shared[:3]))


def test_a_track_that_broke_in_one_camera_is_one_again():
    one, two = film(500, from_above), film(500, from_the_side)
    shared = share_ids([one, replace(two, id=two.id + 100 * (two.time_s > 3))])
    throughout = [id for id in np.unique(two.id) if (one.id == id).sum() == (two.id == id).sum() == len(FRAMES_S)]
    assert len(throughout) > 5
    assert all(len(set(shared[1][two.id == id])) == 1 for id in throughout)


def test_faulty_boxes_under_a_jolting_camera_give_one_whole_track_for_each_vehicle():
    def jolting(time_s):
        return view_from(30 + 8 * time_s, 3.5 * (time_s > 2) - 3 * (time_s > 4))

    truth, detector = film(500, jolting), FaultyDetector(np.random.default_rng(0))
    corners = np.hstack([truth.box[:, :2], truth.box[:, :2] + truth.box[:, 2:]])
    frames = [
        detector.spoil(corners[rows], np.full(len(rows), "car"), np.array([640, 512])) for rows in truth.by_frame()
    ]
    box = np.vstack([each.boxes for each in frames])
    boxes = Boxes(np.repeat(FRAMES_S, list(map(len, frames))), np.zeros(len(box), int), box, box[:, 0], box[:, 0])
    tracked = fill_gaps(replace(boxes, id=find_tracks(boxes, FRAMES_S, TrackerSettings())), FRAMES_S)
    distances = np.abs(tracked.centres[:, None] - truth.centres) + 1e3 * np.abs(tracked.time_s[:, None] - truth.time_s)
    right = distances.min(axis=1) < 6
    assert right.mean() > 0.97
    assert right.sum() > 0.93 * len(truth)
    assert (
        len(set(zip(tracked.id[right], truth.id[distances.argmin(axis=1)][right], strict=True)))
        <= len(set(truth.id)) + 2
    )


@pytest.mark.parametrize("tracked", [True, False])
def test_match_writes_the_same_names_and_rows_with_shared_ids(cli, tracked, tmp_path):
    views, names = [film(500, from_above), film(500, from_the_side)], ["a.txt", "b.txt"]
    for name, view, first in zip(names, views, (1, 50), strict=True):
        (tmp_path / name).write_text(to_text(view, view.id + first if tracked else 0 * view.id - 1))
    run = cli("match", *(tmp_path / name for name in names), "--fps", 10, "--out", tmp_path / "out")
    assert run.returncode == 0, run.stderr
    shared = [read_mot(tmp_path / "out" / name).boxes.id for name in names]
    assert [(tmp_path / "out" / name).read_text() for name in names] == list(map(to_text, views, shared))
    assert agreement(views, shared) > 0.85
    assert cli("match", tmp_path / "a.txt", "--out", tmp_path).returncode == 2


@pytest.mark.parametrize("fault", ["id 0", "every third frame", "starts later", "ids by class", "other classes"])
def test_match_takes_files_as_other_tools_write_them(fault, tmp_path):
    one, two = film(500, from_above), film(500, from_the_side)
    two = two[np.round(10 * two.time_s) % 3 == 0] if fault == "every third frame" else two
    two = two[two.time_s >= 2] if fault == "starts later" else two
    ids = {"id 0": 0 * two.id, "every third frame": 0 * two.id - 1, "ids by class": two.id // 2}.get(fault, two.id)
    start_s = two.time_s.min()
    for name, view, own, first in (("a.txt", one, one.id, 0), ("b.txt", two, ids, 5 * (fault == "other classes"))):
        frames = 10 * (view.time_s - view.time_s.min()) + 1
        rows = np.column_stack([frames.round(), own, view.box, view.score, first + view.id % 2])
        np.savetxt(tmp_path / name, rows, "%g", ",")
    match_files([tmp_path / "a.txt", tmp_path / "b.txt"], [10], [0, start_s], tmp_path / "out")
    shared = [read_mot(tmp_path / "out" / name).boxes.id for name in ("a.txt", "b.txt")]
    assert agreement([one, two], shared) > 0.8


@pytest.mark.parametrize("still", [1, 3])
def test_a_followed_car_and_cars_parked_by_even_traffic_are_not_stuck_boxes(still):
    places = np.array(
        [300 + 100j, 700 + 130j, 900 + 420j][:still] + [50 + 130 * k + 250j + k % 2 * 30j for k in range(5)]
    )
    z = (places + np.outer(FRAMES_S, 120 * (np.arange(len(places)) >= still))).ravel()
    box, ones = np.column_stack([z.real, z.imag, np.full((len(z), 2), [40, 20])]), np.ones(len(z), int)
    ids = find_tracks(Boxes(np.repeat(FRAMES_S, len(places)), ones, box, ones, ones), FRAMES_S, TrackerSettings())
    assert set(ids[-len(places) :]) == set(ids[len(places) * 5 :]) - {NO_ID}
    assert len(set(ids[-len(places) :])) == len(places)


@pytest.mark.parametrize(
    "kind", [MissionKind(uavs=1, scattered=30, passes=2), MissionKind(uavs=1, length_m=500, kerbside=110)]
)
def test_without_poses_a_second_pass_finds_the_same_vehicles_and_a_long_street_does_not_fold(kind, tmp_path):
    write_bag(Mission(kind, 500, rate_hz=5).records(), tmp_path / "bag")
    found = replay([tmp_path / "bag"], use_poses=False).map.targets
    assert 0 <= len(found) - kind.scattered - kind.kerbside <= 3
    assert not any(target.is_placed for target in found)


def test_files_of_one_name_keep_their_folders_and_an_empty_one_stays_empty(tmp_path):
    for name, content in {"one/gt.txt.gz": b"1,7,1,2,3,4\n", "two/gt.txt.gz": b""}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(gzip.compress(content))
    match_files(sorted(tmp_path.glob("*/*.gz")), [30], [0], tmp_path / "out")
    assert [gzip.decompress(file.read_bytes()) for file in sorted(tmp_path.glob("out/*/*"))] == [b"1,1,1,2,3,4\n", b""]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffframe,id,x,y,w,h\r\n\r\n2, 7, 10.5, 20, 30, 40,\r\n",
        "# by hand\n2 7 10.5 20 30 40",
        '"2","7","10.5","20","30","40"',
        "2.0;7.0;10.5;20;30;40",
        "2\t7\t1.05e1\t20\t30\t40\t1",
    ],
)
def test_files_as_people_save_them_give_the_same_box(text, tmp_path):
    (tmp_path / "a.txt").write_bytes(text.encode())
    boxes = read_mot(tmp_path / "a.txt").boxes
    assert (boxes.time_s.tolist(), boxes.id.tolist(), boxes.box.tolist()) == ([2], [7], [[10.5, 20, 30, 40]])


@pytest.mark.parametrize(
    "text", ["id,frame,x,y,w,h\n7,2,1,2,3,4", '2,7,"1,795",20,30,40', "2;7;1 795;20;30;40", "#N/A,7,1,2,3,4"]
)
def test_rows_that_would_be_misread_are_refused(text, tmp_path):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match="line 1"):
        read_mot(tmp_path / "a.txt")


@given(
    st.lists(
        st.lists(st.sampled_from(["1", "2", "-1", "0", "0.5", "40", "nan", "1e30", "x", ""]), max_size=9), max_size=6
    )
)
def test_any_file_is_matched_or_refused_with_its_name(tmp_path_factory, rows):
    folder = tmp_path_factory.getbasetemp()
    for name in ("any.txt", "other.txt"):
        (folder / name).write_text("\n".join(map(",".join, rows)))
    refusal = "any.txt"
    try:
        match_files([folder / "any.txt", folder / "other.txt"], [30], [0], folder / "matched")
    except InputError as error:
        refusal = str(error)
    assert "any.txt" in refusal


def test_a_recording_without_odometry_gives_shared_ids_and_no_positions(cli, tmp_path):
    mission = Mission(replace(MISSION_KINDS["road"], length_m=120, kerbside=14, scattered=8), 500)
    write_bag((record for record in mission.records() if record[1].endswith("detections")), tmp_path / "bag")
    run = cli("replay", tmp_path / "bag", "--out", tmp_path / "out")
    assert (run.returncode, "no position" in " ".join(run.stderr.split())) == (0, True)
    features = json.loads((tmp_path / "out" / "targets.geojson").read_text())["features"]
    assert {each["geometry"] for each in features} == {None}
    assert 22 <= len(features) <= 25
    both = {each["properties"]["mot_id"] for each in features if len(each["properties"]["seen_by"]) == 2}
    assert len(both) >= sum(len(vehicle["seen_by"]) == 2 for vehicle in mission.truth["targets"]) - 1
    assert {row["latitude"] for row in csv.DictReader((tmp_path / "out" / "targets.csv").open())} == {""}
    assert "nan" not in (tmp_path / "out" / "report.html").read_text()

    places = []
    for uav, flight in zip(("uav1", "uav2"), mission.flights, strict=True):
        boxes = read_mot(tmp_path / "out" / "tracks" / f"{uav}.txt").boxes
        middles = {
            int(boxes.id[rows[0]]): rows[len(rows) // 2] for rows in boxes.by_track() if boxes.id[rows[0]] in both
        }
        rows = [middles[id] for id in sorted(both)]
        views, pixels = (
            flight.views(flight.true_poses(0.113 + boxes.time_s[rows] / 10)),
            boxes.box[rows, :2] + boxes.box[rows, 2:] / 2,
        )
        places.append(
            [transform_points(view.ground_from_pixel, pixel) for view, pixel in zip(views, pixels, strict=True)]
        )
    assert np.abs(np.subtract(*places)).max() < 1.5

import json

import numpy as np
import pytest
from helpers import ORIGIN, START_NS, boxes_at, boxes_of, cues_at, view_from
from hypothesis import given
from hypothesis import strategies as st

from uav_association.fusion.fusion import Fusion
from uav_association.paper.matching import PaperTracker
from uav_association.paper.similarity import position_similarity
from uav_core.cues import Cues
from uav_core.radio import APPEARANCE_SIZE, EMBEDDING_SIZE, Thumbnail
from uav_core.settings import PaperSettings, Settings

CARS = np.array([(0, 5), (9, -12), (21, 14), (-20, 0)], float)
CUES = cues_at({f"S{index}": place for index, place in enumerate(CARS)} | {"false": (60, 70)}, offset=(8, -6))
VIEW = view_from(0)


def hover(uav, frames, cues=None, **thresholds):
    tracker = PaperTracker(uav, 0, Settings().tracker, PaperSettings(**thresholds), lambda: cues or Cues.of())
    for number, boxes in enumerate(frames):
        tracker.update(START_NS + number * 100_000_000, VIEW, boxes)
    return tracker.bulletin(ORIGIN)


def associate(one, two, likeness=None, **thresholds):
    """`likeness` is that of each of the first UAV's targets to the second's of the same number; else it is 0.5."""
    fusion = Fusion(Settings(profile="paper", paper=thresholds))
    fusion.cues, axes = CUES, np.eye(EMBEDDING_SIZE)
    for uav, cars in (("a", one), ("b", two)):
        boxes = boxes_of(VIEW, cars)
        boxes.labels[:], boxes.scores[:] = ("car", 0.7) if uav == "a" else ("van", 0.9)
        bulletin = hover(uav, [boxes] * 5, CUES)
        for k, each in enumerate(bulletin.tracks if likeness is not None else ()):
            cosine = 2 * likeness - 1
            vector = axes[k] if uav == "b" else cosine * axes[k] + np.sqrt(1 - cosine**2) * axes[APPEARANCE_SIZE - 1]
            bulletin.thumbnails.append(Thumbnail(each.id, 1, b"", vector))
        fusion.receive(bulletin)
    targets = fusion.solve().targets
    return sorted((t.seen_by, t.label, t.sar_id or "") for t in targets if t.is_vehicle), targets


@given(st.lists(st.complex_numbers(max_magnitude=99), min_size=4, max_size=9, unique=True), st.integers(2, 7))
def test_position_similarity_is_the_mean_of_each_vectors_best_cosine(points, split):
    split = min(split, len(points) - 2)
    queries, others = np.array(points[:split]), np.array(points[split:])
    expected = [
        [
            np.mean(
                [max(np.cos(np.angle(r - q) - np.angle(t - s)) for t in others if t != s) for r in queries if r != q]
            )
            for s in others
        ]
        for q in queries
    ]
    np.testing.assert_allclose(position_similarity(queries, others), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("pattern", "real"), [("xxxx", 1), ("xx.xx", 1), ("xxx..", 0), ("xx..xx", 0), ("xxxx" + "." * 20, 1)]
)
def test_three_matches_in_five_frames_make_a_real_target(pattern, real):
    assert len(hover("a", [boxes_at([(100, 100)] * (mark == "x")) for mark in pattern]).tracks) == real


@pytest.mark.parametrize(("step_px", "alpha", "real"), [(4, 0.6, 1), (6, 0.6, 0), (6, 0.5, 1)])
def test_a_box_matches_above_an_iou_of_alpha(step_px, alpha, real):
    assert len(hover("a", [boxes_at((100 + step_px * frame, 100)) for frame in range(5)], alpha=alpha).tracks) == real


def test_the_most_confident_box_gives_the_class_and_the_place():
    frames = [
        boxes_at((320 + 2 * (k == 2), 256), *((["boat"], [0.9]) if k == 2 else (["van"], [0.6]))) for k in range(6)
    ]
    (target,) = hover("a", frames).tracks
    assert (target.votes, target.score) == ({"boat": 1}, 0.9)
    assert target.xy == pytest.approx(VIEW.to_ground(np.array([[322.0, 256]]))[0])


def test_each_tracker_compares_its_own_targets_with_sar():
    frames, mirrored = [boxes_of(VIEW, CARS)] * 5, cues_at({"x": (0, 0), "y": (50, 0)})
    assert [each.sar_id for each in hover("a", frames, CUES).tracks] == ["S0", "S1", "S2", "S3"]
    assert "" in [each.sar_id for each in hover("a", frames, mirrored).tracks]
    assert "" not in [each.sar_id for each in hover("a", frames, mirrored, beta=-1).tracks]


def test_with_one_target_each_nothing_is_matched_and_no_cue_is_judged():
    vehicles, targets = associate(CARS[:1], CARS[:1], likeness=1)
    assert vehicles == [(("a",), "car", ""), (("b",), "van", "")]
    assert {target.status for target in targets} == {"uav_only", "sar_unseen"}


@pytest.mark.parametrize("counts", [(1, 4), (4, 1)])
@pytest.mark.parametrize(("likeness", "matched"), [(0.7, True), (0.55, False), (None, True)])
def test_a_uavs_only_target_matches_the_most_like_above_alpha(counts, likeness, matched):
    vehicles, _ = associate(CARS[: counts[0]], CARS[: counts[1]], likeness)
    assert len(vehicles) == 5 - matched
    assert ((("a", "b"), "van", "S0") in vehicles) == matched


@pytest.mark.parametrize(
    ("likeness", "epsilon", "seen_by"),
    [
        (0.9, 1, {("a", "b")}),
        (0.4, 0.9, {("b",)}),
        (0.6, 0.9, {("a", "b")}),
        (None, 0.9, {("a", "b")}),
        (0.6, 1, {("a",), ("b",)}),
    ],
)
def test_among_many_likeness_matches_or_discards_and_geometry_decides_between(likeness, epsilon, seen_by):
    vehicles, targets = associate(CARS, CARS + np.array([1.5, 0.5]), likeness, epsilon=epsilon, delta=0.55)
    assert {uavs for uavs, _, _ in vehicles} == seen_by
    assert len(vehicles) == 4 * len(seen_by)
    assert all(label == "van" for uavs, label, _ in vehicles if "b" in uavs)
    assert [(t.sar_id, t.status) for t in targets if not t.is_vehicle] == [("false", "sar_rejected")]


def test_replay_with_the_papers_profile_writes_the_usual_results(cli, tmp_path):
    assert cli("simulate", "--kind", "hover", "--bands", "boxes", "--out", tmp_path).returncode == 0
    counts = []
    for options in ([], ["--set", "paper.alpha=1"]):
        run = cli(
            "replay", tmp_path / "bag", "--sar", tmp_path / "sar.csv", "--profile", "paper", *options, "--out", tmp_path
        )
        assert run.returncode == 0, run.stderr
        features = json.loads((tmp_path / "targets.geojson").read_text())["features"]
        counts.append(sum(each["properties"]["status"] == "confirmed" for each in features))
    assert counts[0] >= 5
    assert counts[1] == 0

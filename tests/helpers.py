import json
from itertools import pairwise

import numpy as np

from uav_association.tracking.tracker import Tracker
from uav_core.camera import Camera, View, mount_rotation, transform_points
from uav_core.cues import Cue, Cues, SarPass
from uav_core.detections import Detections
from uav_core.geodesy import Origin
from uav_core.poses import NS
from uav_core.targets import Target

CAMERA = Camera.pinhole(640, 512, 620)
ORIGIN = Origin(52.0, 13.0, 40.0)
START_NS = 1_790_000_000 * NS


def view_from(east, north=0.0, height=80.0, pitch=90.0, yaw=0.0):
    return View(CAMERA, np.array([east, north, height], float), mount_rotation(0, pitch, yaw).as_matrix())


def boxes_at(pixels, labels=None, scores=None):
    pixels = np.reshape(pixels, (-1, 2))
    boxes = np.hstack([pixels - 10, np.full_like(pixels, 20)])
    return Detections.from_boxes(boxes, scores or [0.8] * len(boxes), labels or ["car"] * len(boxes))


def boxes_of(view, ground):
    ground = np.reshape(ground, (-1, 2)).astype(float)
    return boxes_at(transform_points(view.pixel_from_ground, ground[view.sees(ground, 12)]))


def survey(
    uav, vehicles, bias=(0, 0), north=0.0, route=(-40, 80), boot=0, start_s=0, usable=True, sure_score=0, height=80
):
    """Bulletins of a UAV that flies between the eastings of `route` and believes itself `bias` from where it is."""
    tracker, bulletins = Tracker(uav, boot), []
    eastings = np.concatenate([np.arange(a, b, 2 * np.sign(b - a)) for a, b in pairwise(route)])
    for frame, east in enumerate(eastings):
        time_s = start_s + frame / 4
        boxes = boxes_of(view_from(east, north, height), vehicles(time_s) if callable(vehicles) else vehicles)
        tracker.update(
            START_NS + round(time_s * NS), view_from(east + bias[0], north + bias[1]), boxes, usable, sure_score
        )
        if frame % 4 == 0:
            bulletins.append(tracker.bulletin(ORIGIN))
    return [*bulletins, tracker.bulletin(ORIGIN)]


def cues_at(places, offset=(0, 0), **about):
    xy = np.reshape(list(places.values()), (-1, 2)) + np.array(offset, float)
    return Cues.of(list(places), *ORIGIN.to_geodetic(xy), SarPass(**about))


def places_of(targets, origin=ORIGIN):
    return origin.to_local([t.latitude for t in targets], [t.longitude for t in targets])


def read_targets(geojson):
    features = [(f["properties"], *f["geometry"]["coordinates"]) for f in json.loads(geojson)["features"]]
    return [
        Target(
            p["id"],
            p["status"],
            latitude,
            longitude,
            p["sigma_m"],
            (Cue(SarPass(), p["sar_id"]),) if p["sar_id"] else (),
            p["class"],
            seen_by=tuple(p["seen_by"]),
            last_seen_ns=p["last_seen"] and round(p["last_seen"] * NS),
        )
        for p, longitude, latitude in features
    ]


def assert_same_targets(ours, theirs):
    """One to one within half a metre, with equal class, status, cue and UAVs."""
    assert len(ours) == len(theirs) > 0
    origin = Origin(ours[0].latitude, ours[0].longitude)
    distances = np.linalg.norm(places_of(ours, origin)[:, None] - places_of(theirs, origin), axis=2)
    assert sorted(distances.argmin(axis=1)) == list(range(len(theirs)))
    assert distances.min(axis=1).max() < 0.5
    for a, index in zip(ours, distances.argmin(axis=1), strict=True):
        b = theirs[index]
        assert (a.label, a.status, a.sar_id, a.seen_by) == (b.label, b.status, b.sar_id, b.seen_by)

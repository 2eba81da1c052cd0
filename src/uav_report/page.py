"""`report.html`: a map and a table in one file that needs no network."""

import base64
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import jinja2
import numpy as np
import shapely

from uav_core.arrays import Array
from uav_core.geodesy import Origin
from uav_core.targets import Status, Target, TargetMap
from uav_report.features import note, to_utc

STATUS_NAMES: dict[Status, str] = {
    "confirmed": "seen by a UAV and by SAR",
    "uav_only": "seen by a UAV only",
    "sar_rejected": "SAR cue, not seen there",
    "sar_unseen": "SAR cue, not checked yet",
}
_MAP_WIDTH, _MAX_MAP_HEIGHT = 1000, 700
_MIN_SPAN_M, _CUE_REACH_M = 40.0, 60.0
_MAX_LABELS, _MAX_UNSEEN = 80, 2000
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("uav_report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def describe_offset(result: TargetMap) -> str | None:
    offset = result.sar_offset
    if offset is None:
        return None
    if not offset.matches:
        return "The SAR pass could not be tied to the vehicles, so its offset is unknown."
    return (
        f"The SAR pass lay {offset.east_m:+.1f} m east and {offset.north_m:+.1f} m north of the fleet "
        f"(one sigma: {offset.sigma_m:.1f} m, from {offset.matches} cues)."
    )


def to_html(
    result: TargetMap,
    sar_time: datetime | None = None,
    warnings: Sequence[str] = (),
    figures: dict[str, float] | None = None,
) -> str:
    origin = result.origin or Origin(*next(((t.latitude, t.longitude) for t in result.targets if t.is_placed), (0, 0)))
    distance_m = origin.distance_m(*np.reshape([(t.latitude, t.longitude) for t in result.targets], (-1, 2)).T)
    unseen = [k for k in np.argsort(distance_m, kind="stable").tolist() if result.targets[k].status == "sar_unseen"]
    left_out = set(unseen[_MAX_UNSEEN:])
    targets = [target for k, target in enumerate(result.targets) if k not in left_out]
    stamps = [stamp for target in targets if (stamp := target.last_seen_ns or target.looked_ns)]
    return _TEMPLATES.get_template("report.html").render(
        map=_draw_map(targets, result.footprints, origin) if all(t.is_placed for t in targets) else None,
        rows=[(t, note(t, sar_time), base64.b64encode(t.thumbnail).decode() if t.thumbnail else None) for t in targets],
        left_out=len(left_out),
        counts=Counter(target.status for target in result.targets),
        status_names=STATUS_NAMES,
        uavs=list(result.footprints),
        until=to_utc(max(stamps)) if stamps else None,
        offset=describe_offset(result),
        warnings=warnings,
        figures=figures,
    )


def _draw_map(targets: list[Target], footprints: dict[str, list[Array]], origin: Origin) -> dict[str, object]:
    """It shows the searched ground, the vehicles and the cues near them. Far cues are only in the table."""
    xy = origin.to_local([t.latitude for t in targets], [t.longitude for t in targets])
    vehicles = np.array([target.is_vehicle for target in targets], bool)
    flown = np.concatenate([xy[vehicles], *(corners for outlines in footprints.values() for corners in outlines)])
    shown = np.ones(len(xy), bool)
    if len(flown):
        shown = ((xy > flown.min(axis=0) - _CUE_REACH_M) & (xy < flown.max(axis=0) + _CUE_REACH_M)).all(axis=1)
    points = np.concatenate([flown, xy[shown]]) if len(flown) or len(xy) else np.zeros((1, 2))
    centre, span = (points.max(axis=0) + points.min(axis=0)) / 2, np.maximum(np.ptp(points, axis=0), _MIN_SPAN_M)
    zoom = min((_MAP_WIDTH - 80) / span[0], (_MAX_MAP_HEIGHT - 80) / span[1])
    height = span[1] * zoom + 80

    def place(ground: Array) -> Array:
        return ((ground - centre) * [zoom, -zoom] + [_MAP_WIDTH / 2, height / 2]).round(1)

    def path(outlines: list[Array]) -> str:
        searched = shapely.union_all([shapely.LineString(corners).convex_hull for corners in outlines]).simplify(
            0.5 / zoom
        )
        rings = shapely.get_rings(shapely.get_parts(searched))
        return "".join("M" + " ".join(map(str, place(shapely.get_coordinates(ring)).ravel())) + "Z" for ring in rings)

    bar_m = max(
        step * 10**power for power in range(8) for step in (1, 2, 5) if step * 10**power * zoom < _MAP_WIDTH / 5
    )
    return {
        "width": _MAP_WIDTH,
        "height": round(height),
        "searched": {uav: path(outlines) for uav, outlines in footprints.items()},
        "marks": [(k, targets[k], *place(xy[k])) for k in np.flatnonzero(shown).tolist()],
        "mark_scale": round(
            float(np.clip(zoom * 2.6 / 12, 0.4, 1)), 2
        ),  # so that the marks of neighbouring bays stay apart
        "labelled": shown.sum() <= _MAX_LABELS,
        "bar": (bar_m, round(bar_m * zoom, 1)),
    }

"""The cues that nobody has looked at yet, as files that a pilot can open in a mission planner."""

from xml.sax.saxutils import escape

import numpy as np

from uav_core.geodesy import Origin
from uav_core.targets import Target, TargetMap
from uav_report.features import note

MAX_LISTED = 2000  # more than a planner shows with ease, or a pilot can visit
_NOT_IN_XML = dict.fromkeys({*range(32), 0xFFFE, 0xFFFF} - {9, 10, 13}, " ")


def nearest_unseen(result: TargetMap) -> list[Target]:
    """Nearest to the start of the flight first."""
    unseen = [target for target in result.targets if target.status == "sar_unseen"]
    if not unseen:
        return []
    origin = result.origin or Origin(unseen[0].latitude, unseen[0].longitude)
    distance_m = origin.distance_m(np.array([t.latitude for t in unseen]), np.array([t.longitude for t in unseen]))
    return [unseen[index] for index in np.argsort(distance_m, kind="stable")[:MAX_LISTED].tolist()]


def to_kml(cues: list[Target]) -> str:
    marks = "".join(
        f"<Placemark><name>{_text(cue.id)}</name>"
        f"<description>{note(cue)}; within {2.45 * cue.sigma_m:.0f} m</description>"
        f"<Point><coordinates>{cue.longitude:.8f},{cue.latitude:.8f},0</coordinates></Point></Placemark>\n"
        for cue in cues
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2">\n'
        f"<Document><name>SAR cues not checked yet</name>\n{marks}</Document>\n</kml>\n"
    )


def _text(text: str) -> str:
    return escape(text.translate(_NOT_IN_XML))

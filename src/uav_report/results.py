"""The folder of results."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from uav_core.files import staged
from uav_core.targets import TargetMap
from uav_report.features import to_csv, to_geojson
from uav_report.mot import BoxLog
from uav_report.page import to_html
from uav_report.unseen import nearest_unseen, to_kml

RESULT_NAMES = ("targets.geojson", "targets.csv", "unseen.geojson", "unseen.kml", "report.html", "tracks")


def write_results(
    out: Path, result: TargetMap, warnings: Sequence[str] = (),
    boxes: Mapping[str, BoxLog] | None = None, figures: dict[str, float] | None = None,
) -> None:  # fmt: skip
    """Earlier results in `out` stay whole until all the new ones are written."""
    unseen = nearest_unseen(result)
    texts = {
        "targets.geojson": to_geojson(result.targets),
        "targets.csv": to_csv(result.targets),
        "unseen.geojson": to_geojson(unseen),
        "unseen.kml": to_kml(unseen),
        "report.html": to_html(result, unseen, warnings, figures),
    }
    texts |= {f"tracks/{uav}.txt": log.to_text(uav, result.targets) for uav, log in (boxes or {}).items()}
    with staged(out) as folder:
        for name, text in texts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())

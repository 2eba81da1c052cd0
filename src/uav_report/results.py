"""The folder of results."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from uav_core.files import staged
from uav_core.targets import TargetMap
from uav_report.features import to_csv, to_geojson
from uav_report.mot import BoxLog
from uav_report.page import to_html

RESULT_NAMES = ("targets.geojson", "targets.csv", "report.html", "tracks")


def write_results(
    out: Path, result: TargetMap, sar_time: datetime | None = None, warnings: Sequence[str] = (),
    boxes: Mapping[str, BoxLog] | None = None, figures: dict[str, float] | None = None,
) -> None:  # fmt: skip
    """Earlier results in `out` stay whole until all the new ones are written."""
    texts = {
        "targets.geojson": to_geojson(result.targets, sar_time),
        "targets.csv": to_csv(result.targets, sar_time),
        "report.html": to_html(result, sar_time, warnings, figures),
    }
    texts |= {f"tracks/{uav}.txt": log.to_text(uav, result.targets) for uav, log in (boxes or {}).items()}
    with staged(out) as folder:
        for name, text in texts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())

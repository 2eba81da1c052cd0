import csv
import json
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import pytest
from helpers import ORIGIN, START_NS

from uav_core.cues import Cue, SarPass
from uav_core.targets import Target, TargetMap
from uav_report.features import note
from uav_report.results import write_results
from uav_report.scoring import Truth, score

PASS = SarPass("morning", datetime(2026, 9, 21, 9, 30, tzinfo=timezone.utc))
CAR = Target("car_1", "confirmed", 52.0, 13.0, 1.5, (Cue(PASS, "S1"),), "car", 0.9, ("a", "b"), START_NS, number=1)
CUE = Target("sar_S2", "sar_rejected", 52.0001, 13.0, 1.5, (Cue(PASS, "S2"),), looked_ns=START_NS)


def test_users_text_stays_text(tmp_path):
    write_results(
        tmp_path, TargetMap([replace(CAR, cues=(Cue(PASS, "=1+1"),), label="<b>x")], ORIGIN), warnings=["<script>"]
    )
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page
    assert "<script>" not in page
    assert next(csv.DictReader((tmp_path / "targets.csv").read_text().splitlines()))["sar_id"] == "'=1+1"
    assert json.loads((tmp_path / "targets.geojson").read_text())["features"][0]["properties"]["sar_id"] == "=1+1"


def test_a_rejected_cue_says_when_it_was_not_seen():
    assert note(CUE) == "not seen at 14:13 UTC; SAR at 09:30"


def test_an_empty_map_is_a_result(tmp_path):
    write_results(tmp_path, TargetMap([]))
    assert json.loads((tmp_path / "targets.geojson").read_text())["features"] == []
    assert "0 vehicles" in (tmp_path / "report.html").read_text()


def test_a_full_disk_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    write_results(tmp_path, TargetMap([CAR, CUE], ORIGIN))
    before, write = {file.name: file.read_bytes() for file in tmp_path.iterdir()}, Path.write_bytes

    def fill_up(path, data):
        write(path, data[:20])
        if path.name == "report.html":
            raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(OSError, match="No space"):
        write_results(tmp_path, TargetMap([CAR], ORIGIN))
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_score_counts_a_duplicate_a_miss_and_a_wrongly_rejected_cue():
    real = {"east": 3, "north": 0, "class": "car", "sar_id": "S1", "seen_by": ["a", "b"], "glimpsed_by": ["a", "b"]}
    truth = Truth(
        origin=ORIGIN, start=0, targets=[real, real | {"east": 60, "sar_id": "S2"}], sar_verdicts={"S3": "sar_unseen"}
    )
    figures = score([CAR, replace(CAR, longitude=13.00002, cues=(), status="uav_only"), CUE], truth)
    assert [
        figures[name] for name in ("target_f1", "false_share", "missed_share", "real_cues_kept", "sar_verdicts")
    ] == [0.5, 0.5, 0.5, 0.5, 0]

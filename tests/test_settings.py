import re
import runpy
from pathlib import Path

import pytest

from uav_core.errors import InputError
from uav_core.settings import load_settings


@pytest.fixture
def load(tmp_path):
    def from_text(text, *assignments):
        (tmp_path / "settings.yaml").write_text(text, encoding="utf-8")
        return load_settings(tmp_path / "settings.yaml", assignments)

    return from_text


@pytest.mark.parametrize(
    "text", ["sar:\n  offset_m: 30\n", "sar.offset_m: 3e1", "\ufeff# mine\r\nsar: {offset_m: '30'}\r\ncamera:\r\n"]
)
def test_nested_and_dotted_keys_are_the_same(load, text):
    assert load(text) == load("", "sar.offset_m=30") != load("")


def test_the_command_line_wins_over_the_file(load):
    sar = load("sar: {offset_m: 30, noise_m: 2}", "sar.offset_m=40").sar
    assert (sar.offset_m, sar.noise_m) == (40, 2)


def test_one_uav_can_differ_from_the_fleet(load):
    settings = load("camera: {mount_deg: [0, 90, 0], time_offset_s: 60}", "uavs.uav2.camera.mount_deg=[0, 60, 0]")
    assert settings.for_uav("uav1").camera.mount_deg == (0, 90, 0)
    assert (settings.for_uav("uav2").camera.mount_deg, settings.for_uav("uav2").camera.time_offset_s) == (
        (0, 60, 0),
        60,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("detecter: {min_score: 0.5}", "Did you mean 'detector.min_score'"),
        ("uavs: {a: {camera: {mount: 60}}}", "Did you mean 'uavs.a.camera.mount_deg'"),
        ("detector: {min_score: 50}", "'detector.min_score' cannot be 50"),
        ("sar: {offset_m: .nan}", "'sar.offset_m' cannot be nan"),
        ("sar: {offset_m: 5}\nsar: {noise_m: 1}", "'sar' is given twice"),
        ("tracker: {confirm_hits: 6}", "no track could be confirmed"),
        ("sar: [", "not valid YAML"),
        ("sar.offset_m=3", "'key: value'"),
    ],
)
def test_a_mistake_is_named(load, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load(text)


def test_the_manual_lists_todays_settings():
    root = Path(__file__).parents[1]
    assert runpy.run_path(root / "tools" / "settings_page.py")["page"]() == (root / "docs" / "settings.md").read_text()

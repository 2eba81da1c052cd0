import json

import numpy as np
import pytest
import rasterio.shutil
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine, from_origin
from rasterio.warp import transform
from sar_scenes import GRID, f1, speckle, write

from sar_bridge import raster as raster_module
from sar_bridge.passes import read_cues
from sar_bridge.raster import find_cues
from uav_core.errors import InputError
from uav_core.geodesy import Origin
from uav_core.settings import CueSettings

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture(scope="module")
def scene():
    return speckle(900, np.random.default_rng(500), vehicle_every_px=75)


@pytest.fixture(scope="module")
def find(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rasters")

    def in_array(values, name="pass.tif", settings=None, **profile):
        return find_cues(write(folder / name, values, **profile), CueSettings(**settings or {}))

    return in_array


@pytest.fixture(scope="module")
def plain(scene, find):
    return find(scene[0])


def assert_same_cues(ours, theirs, within_m=0.05):
    origin = Origin(theirs.latitude[0], theirs.longitude[0])
    one, two = (origin.to_local(each.latitude, each.longitude) for each in (ours, theirs))
    assert len(one) == len(two)
    assert np.linalg.norm(one[:, None] - two, axis=2).min(axis=0).max() < within_m


def test_each_vehicle_is_one_cue_with_its_place_strength_and_size(scene, plain):
    assert f1(plain.returns.pixel, scene[1]) >= 0.98
    east, north = transform("EPSG:4326", GRID["crs"], plain.longitude, plain.latitude)
    assert f1((np.column_stack([east, north]) - [465000, 5250000]) * [2, -2], scene[1], within_px=1) >= 0.95
    found = plain.returns
    assert np.median([found.strength_db, found.length_m, found.width_m], axis=1) == pytest.approx([13, 3.5, 2.5], 0.06)
    assert plain.warnings == []


def as_complex(power):
    return np.sqrt(power) * np.exp(1j * np.random.default_rng(0).uniform(0, 2 * np.pi, power.shape))


@pytest.mark.parametrize(
    ("unit", "convert"),
    [
        ("amplitude", np.sqrt),
        ("amplitude", lambda power: (3000 * np.sqrt(power)).round().astype("u2")),
        ("power", lambda power: 1e-6 * power),
        ("dB", lambda power: 10 * np.log10(power)),
        ("dB", lambda power: 10 * np.log10(power) + 95),
        ("stretched dB", lambda power: (1000 * np.log10(power)).clip(-8000).astype("i2")),
        ("stretched dB", lambda power: (51 * np.log10(power) + 200).clip(1, 255).astype("u1")),
        ("complex", lambda power: as_complex(power).astype("c8")),
        ("complex", lambda power: np.stack([as_complex(power).real, as_complex(power).imag]).astype("f4")),
    ],
)
def test_every_unit_gives_the_same_cues_with_no_flag(scene, find, plain, unit, convert):
    found = find(convert(scene[0]))
    assert f"of {unit} pixels" in found.summary
    assert_same_cues(found, plain, within_m=0.6 if "stretched" in unit else 0.2)


@pytest.mark.parametrize(
    ("looks", "power", "unit"), [(4, 1, "power"), (4, 0.5, "amplitude"), (9, 1, "power"), (9, 0.5, "amplitude")]
)
def test_the_unit_of_several_looks_is_told_too(find, looks, power, unit):
    assert f"of {unit} pixels" in find(speckle(600, np.random.default_rng(1), 75, looks)[0] ** power).summary


@pytest.mark.parametrize("looks", [1, 4])
def test_speckle_gives_about_the_stated_false_cues(find, looks):
    power, _ = speckle(2000, np.random.default_rng(501), looks=looks)
    assert 0.5 < len(find(power, settings={"pfa": 3e-5}).returns) / (3e-5 * power.size) < 2


@pytest.mark.parametrize(
    ("fill", "nodata"), [(0, None), (np.nan, None), (-9999, None), (-100, -100), (-100, None), (3e38, 3e38)]
)
@pytest.mark.parametrize("convert", [np.sqrt, lambda power: 10 * np.log10(power)])
def test_borders_without_data_give_no_cues_and_hide_none(scene, find, plain, fill, nodata, convert):
    padded = np.pad(convert(scene[0]), ((700, 30), (54, 900)), constant_values=fill)
    moved = GRID["transform"] * Affine.translation(-54, -700)
    assert_same_cues(find(padded, nodata=nodata, transform=moved), plain, within_m=0.3)


def test_a_dark_8_bit_raster_and_stray_gaps_hide_no_vehicle(scene, find):
    dark = (18 * np.sqrt(scene[0])).astype("u1")
    assert (dark == 0).mean() > 0.09
    holed = np.where(np.random.default_rng(0).random(dark.shape) < 0.03, np.nan, scene[0]).astype("f4")
    assert min(f1(find(each).returns.pixel, scene[1]) for each in (dark, holed)) > 0.95


def test_oversampled_speckle_gives_not_many_more_false_cues_than_stated(find):
    rng, band = np.random.default_rng(3), np.abs(np.fft.fftfreq(1500)) < 0.25
    field = np.fft.ifft2(np.outer(band, band) * rng.normal(size=(1500, 1500, 2)).view(complex)[..., 0])
    assert len(find(field.astype("c8"), settings={"pfa": 1e-5}).returns) < 2 * 1e-5 * field.size


def test_a_product_made_from_a_slant_range_one_is_read(scene, find, plain):
    tags = {
        "INPUT_PRODUCT_TYPE": "SLC",
        "NOTES": "from X_SLC_1.h5",
        "ACQUISITION_START_TIME": "2026-09-21T11:30:00+02:00",
    }
    found = find(scene[0], tags=tags, **corners(0.5, 0.5))
    assert_same_cues(found, plain)
    assert found.settings["time"] == "2026-09-21T11:30:00+02:00"


def test_the_tiles_leave_no_trace(scene, find, plain, monkeypatch):
    monkeypatch.setattr(raster_module, "_TILE_PX", 150)
    assert_same_cues(find(scene[0]), plain, within_m=1e-6)


def test_a_fields_edge_and_a_building_are_no_vehicles_and_close_neighbours_are_two(find):
    level = np.ones((500, 500))
    level[:, 300:], level[60:140, 60:110], level[400:403, 20:220] = 10, 30, 20
    level[250:255, 100:107] = level[258:263, 100:107] = 20
    found = find((level * np.random.default_rng(2).standard_exponential(level.shape)).astype("f4"))
    assert np.array(sorted(found.returns.pixel.tolist(), key=lambda xy: xy[1])) == pytest.approx(
        np.array([[103.5, 252.5], [103.5, 260.5]]), abs=1
    )


@settings(max_examples=8)
@given(st.sampled_from([(47.4, 8.5), (-33.9, 179.9995), (78.2, 15.6)]), st.floats(0, 360), st.sampled_from([1, -1]))
def test_control_points_place_a_raster_as_a_transform_does(scene, find, centre, turn_deg, mirror):
    crs = "+proj=aeqd +lat_0={} +lon_0={} +datum=WGS84".format(*centre)
    grid = Affine.rotation(turn_deg) * Affine.scale(0.5, 0.5 * mirror) * Affine.translation(-150, -150)
    columns, rows = np.mgrid[0:301:100, 0:301:150].reshape(2, -1)
    points = list(map(GroundControlPoint, rows, columns, *transform(crs, "EPSG:4326", *(grid * (columns, rows)))))
    by_points = find(scene[0][:300, :300], crs="EPSG:4326", transform=None, gcps=points)
    assert_same_cues(by_points, find(scene[0][:300, :300], crs=crs, transform=grid))


def corners(east_m, north_m):
    places = [(0, 0), (0, 900), (900, 0), (900, 900)]
    points = [GroundControlPoint(row, col, 465000 + col * east_m, 5250000 - row * north_m) for row, col in places]
    return {"transform": None, "gcps": points}


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        ({"crs": None, "transform": None}, "no place on the map.*Ask for a geocoded"),
        ({"crs": None}, "names no coordinate system"),
        (corners(3.5, 14), "as in slant range.*Ask for a geocoded"),
        (corners(0.5, 0.5) | {"name": "s1a-iw1-slc-vv.tiff"}, "in slant range"),
        (corners(0.5, 0.5) | {"tags": {"GEOMETRY": "SLANT RANGE"}}, "in slant range"),
        ({"settings": {"band": 2}}, "no band 2"),
        ({"transform": from_origin(465000, 5250000, 1e-5, 1e-5)}, "too fine"),
    ],
)
def test_a_raster_that_cannot_be_used_says_what_to_ask_for(scene, find, profile, cause):
    with pytest.raises(InputError, match=cause):
        find(scene[0], **profile)


def test_an_empty_or_cut_raster_is_refused(scene, find, tmp_path):
    with pytest.raises(InputError, match="no data"):
        find(0 * scene[0])
    file = write(tmp_path / "cut.tif", scene[0])
    file.write_bytes(file.read_bytes()[:2_000_000])
    with pytest.raises(InputError, match="cut short"):
        find_cues(file, CueSettings())


def test_a_file_that_only_points_at_others_is_not_followed(scene, tmp_path):
    with rasterio.open(write(tmp_path / "other.tif", scene[0])) as other:
        rasterio.shutil.copy(other, tmp_path / "pass.tif", driver="VRT")
    with pytest.raises(InputError, match="no GeoTIFF"):
        find_cues(tmp_path / "pass.tif", CueSettings())


def test_the_command_warns_of_coarse_pixels_and_its_cues_are_those_of_the_raster(scene, cli, tmp_path):
    coarse = from_origin(465000, 5250000, 10, 10)
    raster, out = write(tmp_path / "S1A_20260921T093000.tif", scene[0], transform=coarse), tmp_path / "cues.geojson"
    run = cli("sar", raster, "--out", out)
    assert (run.returncode, "too coarse for vehicles" in run.stderr) == (0, True)
    assert json.loads(out.read_text())["features"][0]["properties"].keys() == {
        "id", "strength_db", "length_m", "width_m"
    }  # fmt: skip
    listed, direct = read_cues(out), read_cues(raster)
    assert_same_cues(listed, direct)
    assert listed.ids.tolist() == direct.ids.tolist()
    assert [(str(each.source[0].time), each.source[0].noise_m) for each in (listed, direct)] == [
        ("2026-09-21 09:30:00+00:00", 5)
    ] * 2

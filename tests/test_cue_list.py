import csv
import io
import json
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sar_bridge.passes import read_cues
from uav_core.cues import Cues
from uav_core.errors import InputError
from uav_core.geodesy import Origin


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cues")

    def from_text(text, name="cues.csv", **settings):
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        cues = read_cues(folder / name, **settings)
        return list(zip(cues.ids, cues.latitude, cues.longitude, strict=True))

    return from_text


def collection(*features, **extra):
    return json.dumps({"type": "FeatureCollection", "features": features, **extra})


def kml(placemark):
    return f'<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Placemark>{placemark}</Placemark></kml>'


POINT = {"type": "Point", "coordinates": [-8.25, 47.5, 300]}
SQUARE = {"type": "Polygon", "coordinates": [[[-8.5, 47], [-8, 47], [-8, 48], [-8.5, 48], [-8.5, 47]]]}


@pytest.mark.parametrize(
    "text",
    [
        "id,latitude,longitude\n007,47.5,-8.25",
        "\ufeffLon;ID;Lat\r\n-8,25;007;47,5\r\n;;\r\n",
        "Pass of Monday, ascending\n\nName\ty\tx\tnote\n007\t47.5\t-8.25\tby the bridge\n",
        'sep=,\n"Cue ID", "Latitude (deg)", "Longitude (deg)"\n007, "47,5", "-8,25"\n',
        "id,lat_deg,lon_deg\n# checked\n007,47.5° N,8.25 W\n",
        "id,x,y,lat,lon\n007,500000,5260000,47.5,-8.25\n",
        collection({"geometry": POINT, "properties": {"id": "007"}}),
        collection({"id": "007", "geometry": SQUARE, "properties": None}),
        "id;lat;lon\n007;47°30'N;8° 15' 0,0'' W\n",
        "Grid: EPSG:32629\nid,lat,lon\n007,47.5,-8.25\n",
        kml("<name>007</name><Point><coordinates> -8.25, 47.5,0 </coordinates></Point>"),
        kml(
            "<name>a car</name><ExtendedData><Data name='ID'><value>007</value></Data></ExtendedData><Polygon>"
            "<outerBoundaryIs><LinearRing><coordinates>-8.5,47 -8,47\n-8,48 -8.5,48 -8.5,47</coordinates></LinearRing>"
            "</outerBoundaryIs></Polygon>"
        ),
    ],
)
def test_lists_as_people_save_them_give_the_same_cue(read, text):
    assert read(text) == [("007", 47.5, -8.25)]


UTM_POINT = {"geometry": {"type": "Point", "coordinates": [500000, 4982950.4]}}  # 45 north on its zone's meridian


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("x,y\n500000,4982950.4\n", {"crs": "EPSG:32632"}),
        ("Easting (m);Northing (m)\n500000;4982950,4\n", {"crs": 32632}),
        ('x,y\n"500 000","4,982,950.4"\n', {"crs": 32632}),
        ('SAR x y list\nx,y,easting,northing\n3,4,"500,000","4,982,950.4"\n', {"crs": 32632}),
        ("lat,lon,crs\n45,9,WGS84\n", {}),
        ("x;y;epsg\n500.000,0;4.982.950,4;32632.0\n", {}),
        ("# UTM 32N (EPSG 32632)\nx,y\n500000,4982950.4\n", {}),
        ("x,y,EPSG\n500000,4982950.4,32632\n", {"crs": "EPSG:3857"}),
        (collection(UTM_POINT, crs={"properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}), {}),
        (collection(UTM_POINT), {"crs": "+proj=utm +zone=32 +datum=WGS84"}),
        ("lat,lon\n45,9\n", {"crs": "EPSG:32632"}),
        ("lat,lon\n45.001,8.999\n", {"tie": [45.002, 9.0, 45.001, 9.001]}),
    ],
)
def test_a_stated_projection_or_tie_point_puts_a_cue_in_its_place(read, text, settings):
    assert read(text, **settings) == [("1", pytest.approx(45, abs=1e-6), pytest.approx(9, abs=1e-6))]


def test_a_kmz_is_read_like_its_kml(read):
    packed, text = io.BytesIO(), kml("<Point><coordinates>9,45</coordinates></Point>")
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("doc.kml", text)
    assert read(packed.getvalue(), "cues.kmz") == read(text, "cues.kml") == [("1", 45, 9)]


@pytest.mark.parametrize("text", ["", "id,latitude,longitude\n", collection()])
def test_an_empty_list_has_no_cues(read, text):
    assert read(text) == []


def test_cues_without_ids_are_numbered(read):
    assert [cue[0] for cue in read("lat,lon\n1,2\n3,4\n")] == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,a,b\n1,2,3\n", "no row names a latitude"),
        ("id,lat,lon\nA,47.5,8.2\nB,north,8.2\n", "line 3 has the latitude 'north'"),
        ("id,lat,lon\nA,nan,8.2\n", "line 2 has a coordinate that is not a number"),
        ("id,lat,lon\nA,47.5\n", "line 2 has the longitude ''"),
        ("id,lat,lon\nA,47,5,8,2\n", "decimal commas"),
        ("id,lat,lon\nA,-111.9,40.6\n", "swapped"),
        ("id,x,y\nA,500000,5260000\n", "projected"),
        ("id,lat,lon\nA,1,2\nA,3,4\n", "'A' is used 2 times"),
        ('id,lat,lon\n"A,1,2\n', "well-formed"),
        ("id,lat,lon\nA,1,2\n".encode("utf-16"), "UTF-8"),
        ('{"type": "FeatureCollection", "features": [', "not valid JSON"),
        (collection({"geometry": None}), "feature 1"),
        (collection({"geometry": POINT}, crs={"properties": {"name": "EPSG:99999"}}), "not a known coordinate system"),
        ("x,y,epsg\n500000,5260000,32632\n500000,5260000,32633\n", "several coordinate systems"),
        ("id,lat,lon\nA,47°61'N,8\n", "not a coordinate"),
        (kml("<LineString><coordinates>1,2 3,4</coordinates></LineString>"), "placemark 1"),
        (kml("<Point><coordinates>8,25,47,5</coordinates></Point>"), "placemark 1"),
        (kml("")[:-9], "not well-formed KML"),
    ],
)
def test_a_broken_list_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(text)


@pytest.mark.parametrize(("place", "cause"), [((8.5, 47.4), "swapped"), ((-47.4, -171.5), "within 50 km")])
def test_a_list_about_another_place_is_refused(place, cause):
    with pytest.raises(InputError, match=cause):
        Cues.of(["A"], [place[0]], [place[1]]).check_near(Origin(47.4, 8.5))


names = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)


@given(
    st.lists(st.tuples(names, st.floats(-90, 90), st.floats(-180, 180)), unique_by=lambda cue: cue[0]),
    st.sampled_from(",;\t"),
)
def test_whatever_a_spreadsheet_writes_is_read_back(read, cues, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("id", "lat", "lon"), *cues])
    assert read(text.getvalue()) == cues


@given(st.sampled_from(["", "id,lat,lon\n", '{"features": [', "<?xml"]), st.text('0123456789,;."\n\r\0-eNW[]{}:°<> '))
def test_any_text_gives_cues_on_earth_or_a_message(read, start, rest):
    try:
        cues = read(start + rest)
    except InputError as error:
        message = str(error)
    else:
        message = "cues.csv" if all(abs(latitude) <= 90 for _, latitude, _ in cues) else ""
    assert "cues.csv" in message

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from esm_detector.datasets.samples import Folder, classes_in, keep_classes, with_scales
from esm_detector.datasets.source import Source
from uav_core.errors import InputError
from uav_core.pictures import write_picture

SIDE, CORNERS = 512, [128, 64, 192, 96]
YOLO = "1 0.3125 0.15625 0.125 0.0625\n"
VOC = (
    "<annotation><size><width>512</width><height>512</height></size><object><name>Car</name><bndbox>"
    "<xmin>128</xmin><ymin>64</ymin><xmax>192</xmax><ymax>96</ymax></bndbox></object></annotation>"
)


def coco(file_name, **changes):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": file_name, "width": SIDE, "height": SIDE}],
            "annotations": [{"id": 1, "image_id": 7, "category_id": 3, "bbox": [128, 64, 64, 32]}],
            "categories": [{"id": 3, "name": "car"}],
        }
        | changes
    )


def write(folder, files):
    """A picture is given as the band that it shows."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content in ("rgb", "ir"):
            write_picture(folder / name, np.full((SIDE, SIDE, 3), (200, 90, 40) if content == "rgb" else 70, np.uint8))
        else:
            (folder / name).write_bytes(content.encode())
    return folder


LAYOUTS = {
    "flat YOLO": {"classes.txt": "bus\ncar\n", "a.jpg": "rgb", "a.txt": YOLO},
    "YOLO from Windows": {"obj.names": "\ufeffbus\r\nCar \r\n", "a.JPG": "ir", "a.txt": f"\ufeff{YOLO[:-1]}\r\n\r\n"},
    "Ultralytics, with another machine's path": {
        "data.yaml": "path: /home/someone/set\ntrain: images/train\nval: images/val\nnames: {0: bus, 1: car}",
        "images/train/a.png": "rgb", "labels/train/a.txt": YOLO, "images/val/b.png": "rgb",
    },
    "Roboflow, with outlines": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\nnames: [bus, car]", "valid/images/b.jpg": "rgb",
        "train/images/a.jpg": "rgb", "train/labels/a.txt": "1 0.25 0.125 0.375 0.125 0.375 0.1875 0.25 0.1875",
    },
    "YOLO with a list": {
        "data.yaml": "train: train.txt\nnames: [bus, car]", "train.txt": "./images/a.jpg\n", "images/a.jpg": "rgb",
        "images/b.jpg": "rgb", "labels/a.txt": YOLO,
    },
    "YOLO pairs": {
        "classes.txt": "bus\ncar", "rgb/train/a.jpg": "rgb", "ir/train/a.png": "ir", "labels/train/a.txt": YOLO,
    },
    "YOLO pairs by ending": {
        "classes.txt": "bus\ncar", "images/a_co.png": "rgb", "images/a_ir.png": "ir", "labels/a.txt": YOLO,
    },
    "COCO": {"annotations/instances_train2017.json": coco("a.jpg"), "train2017/a.jpg": "rgb", "val2017/a.jpg": "ir"},
    "COCO from Roboflow": {"train/_annotations.coco.json": coco("a.jpg"), "train/a.jpg": "ir"},
    "COCO from Label Studio": {"result.json": coco("C:\\labels\\images\\a.jpg"), "images/a.jpg": "rgb"},
    "COCO pairs": {"annotations/train.json": coco("rgb/a.jpg"), "rgb/a.jpg": "rgb", "ir/a.jpg": "ir"},
    "VOC": {
        "Annotations/a.xml": VOC, "Annotations/b.xml": VOC, "JPEGImages/a.jpg": "ir", "ImageSets/Main/train.txt": "a\n",
    },
    "VOC from LabelImg": {"a.xml": VOC, "a.png": "rgb"},
    "VOC pairs, as in LLVIP": {
        "Annotations/a.xml": VOC, "Annotations/b.xml": VOC, "visible/train/a.jpg": "rgb", "infrared/train/a.jpg": "ir",
        "visible/test/b.jpg": "rgb",
    },
    "VOC from Roboflow": {"train/a.xml": VOC, "train/a.jpg": "rgb", "valid/b.xml": VOC, "valid/b.jpg": "rgb"},
    "VOC from CVAT": {"Annotations/a.xml": VOC, "JPEGImages/a.jpg": "rgb", "ImageSets/Main/default.txt": "a"},
    "COCO from CVAT, beside other JSON": {
        "annotations/instances_default.json": coco("a.jpg"), "images/default/a.jpg": "rgb", "report/metrics.json": "{}",
    },
    "COCO in folders": {"train/annotations.json": coco("a.jpg"), "train/images/a.jpg": "rgb"},
    "Darknet": {
        "obj.names": "bus\ncar", "train.txt": "data/obj/a.jpg", "valid.txt": "data/obj/b.jpg", "obj/a.jpg": "rgb",
        "obj/a.txt": YOLO, "obj/b.jpg": "rgb",
    },
    "YOLO beside left-over VOC": {
        "data.yaml": "train: images/one\nval: images/two\nnames: [bus, car]", "images/one/a.jpg": "rgb",
        "labels/one/a.txt": YOLO, "images/two/b.jpg": "rgb", "Annotations/a.xml": VOC, "Annotations/b.xml": VOC,
    },
    "YOLO pairs in capitals": {"classes.txt": "bus\ncar", "RGB/a.jpg": "rgb", "IR/a.jpg": "ir", "labels/a.txt": YOLO},
    "YOLO pairs, each band a set": {
        "classes.txt": "bus\ncar", "visible/images/train/a.jpg": "rgb", "infrared/images/train/a.jpg": "ir",
        "visible/labels/train/a.txt": YOLO,
    },
    "YOLO pairs under images": {
        "classes.txt": "bus\ncar", "images/rgb/a.jpg": "rgb", "images/ir/a.jpg": "ir", "labels/a.txt": YOLO,
    },
    "YOLO pairs of images and thermal": {
        "classes.txt": "bus\ncar", "images/a.jpg": "rgb", "thermal/a.jpg": "ir", "labels/a.txt": YOLO,
    },
    "VEDAI": {
        "Vehicules512/a_co.png": "rgb", "Vehicules512/a_ir.png": "ir", "Annotations512/fold01.txt": "a\n",
        "Annotations512/a.txt": "160.0 80.0 0.01 1 1 0 128 192 190 130 64 66 96 94\n",
    },
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_sample(layout, tmp_path):
    (sample,) = Folder(Source(), write(tmp_path, LAYOUTS[layout])).read("train")
    assert (sample.name, sample.labels.tolist()) == ("a", ["car"])
    assert sample.corners.tolist() == [CORNERS]
    assert len(sample.files) == (2 if "pairs" in layout or layout == "VEDAI" else 1)
    assert all(LAYOUTS[layout][file.relative_to(tmp_path).as_posix()] == band for band, file in sample.files.items())


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.jpg": "rgb"}, "no labels that can be read"),
        ({"classes.txt": "car", "a.jpg": "rgb", "a.txt": YOLO}, r"a\.txt.*1 listed classes"),
        ({"classes.txt": "car", "a.jpg": "rgb", "a.txt": "0 160 80 64 32"}, "shares of the picture"),
        ({"classes.txt": "car", "a.jpg": "cut short"}, r"Cannot read .*a\.jpg"),
        ({"data.yaml": "names: 3", "a.jpg": "rgb"}, "names"),
        ({"train.json": coco("b.jpg"), "a.jpg": "rgb"}, r"b\.jpg"),
        ({"train.json": coco("a.jpg", categories=[]), "a.jpg": "rgb"}, "not listed"),
        ({"train.json": coco("a.jpg")[:-9], "a.jpg": "rgb"}, "not COCO"),
        ({"val.json": coco("a.jpg"), "a.jpg": "rgb"}, "no part 'train', only val"),
        ({"train.json": coco("a.jpg"), "corrected.json": coco("a.jpg"), "a.jpg": "rgb"}, r"which part .*corrected"),
        ({"a.xml": VOC.replace("512", "1024"), "a.jpg": "rgb"}, "drawn on a picture of"),
        ({"a.xml": VOC[:-5], "a.jpg": "rgb"}, "not a VOC annotation"),
        (LAYOUTS["VEDAI"] | {"Annotations512/a.txt": "160 80 1 1 0"}, "14 numbers"),
    ],
)
def test_what_cannot_be_read_is_named(files, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        Folder(Source(), write(tmp_path, files)).read("train")


@given(st.lists(st.sampled_from(["0", "1", "0.5", "-0.2", "1e9", "nan", "inf", "x", "0,5", "\n", "\t"]), max_size=12))
def test_any_yolo_line_gives_boxes_inside_the_picture_or_a_message(tmp_path_factory, words):
    folder = write(
        tmp_path_factory.getbasetemp() / "any", {"classes.txt": "a\nb", "a.png": "ir", "a.txt": " ".join(words)}
    )
    try:
        (sample,) = Folder(Source(band="ir"), folder).read("train")
    except InputError:
        return
    assert ((sample.corners >= 0) & (sample.corners <= SIDE)).all()
    assert (sample.corners[:, 2:] > sample.corners[:, :2]).all()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_labels_follow_a_photograph_that_is_stored_sideways(name, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (200, 100), "red").save(tmp_path / name, exif=exif)
    (sample,) = Folder(Source(), write(tmp_path, {"classes.txt": "car", "a.txt": "0 0.5 0.5 1 1"})).read("train")
    assert sample.corners.tolist() == [[0, 0, *sample.read()["rgb"].shape[1::-1]]]


def test_people_are_no_class_and_the_scale_allows_for_the_length_of_a_bus(tmp_path):
    labels = "".join(f"{index} 0.5 0.5 {length / SIDE} 0.01\n" for index, length in enumerate((8, 110, 45, 45)))
    write(tmp_path, {"classes.txt": "Person\nCoach\nOther\nDontCare", "a.png": "rgb", "a.txt": labels, "b.png": "rgb"})
    samples = Folder(Source(labels={"coach": "bus", "OTHER": "any"}), tmp_path).read("train")
    assert classes_in(samples) == ["bus"]
    labelled, empty = with_scales(keep_classes(samples, ["bus"]))
    assert labelled.labels.tolist() == ["bus", "any", "ignore"]
    assert labelled.metres_per_pixel == empty.metres_per_pixel == pytest.approx(0.1)


def test_dataset_splits_recorded_pairs_by_flight_and_never_overwrites_labels(cli, tmp_path):
    assert cli("simulate", "--kind", "five", "--out", tmp_path).returncode == 0
    assert cli("dataset", tmp_path / "bag", "--out", tmp_path / "set").returncode == 0
    folder = Folder(Source(), tmp_path / "set")
    train, val = folder.read("train"), folder.read("val")
    assert {frozenset(s.name.split("-")[0] for s in part) for part in (train, val)} == {
        frozenset([uav]) for uav in ("uav1", "uav2")
    }
    assert 10 < len(train) < 20
    assert all(list(s.files) == ["rgb", "ir"] and 0.1 < s.metres_per_pixel < 0.17 for s in train + val)
    assert 5 <= max(len(sample.labels) for sample in train) <= 8
    again = cli("dataset", tmp_path / "bag", "--out", tmp_path / "set")
    assert (again.returncode, "holds labels already" in again.stderr) == (2, True)

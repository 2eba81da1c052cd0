"""The Pascal VOC layout: `JPEGImages`, an XML file for each picture in `Annotations`, and lists in `ImageSets/Main`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from esm_detector.datasets.listing import PICTURE_FOLDERS, WHOLE, Listed, Parts, picture_named
from uav_core.errors import InputError
from uav_core.files import read_text


def parts(root: Path) -> Parts:
    for labels in (root / "Annotations", root / "annotations", root):
        if stems := sorted(file.stem for file in labels.glob("[!.]*.xml")):
            lists = {file.stem: file for file in root.glob("ImageSets/Main/[!.]*.txt")}
            listed = {part: [line.strip() for line in read_text(file).splitlines()] for part, file in lists.items()}
            return {part: partial(_read, root, labels, names) for part, names in (listed or {WHOLE: stems}).items()}
    return {}


def _read(root: Path, labels: Path, names: list[str]) -> Iterator[Listed]:
    folders = [root / name for name in ("JPEGImages", *PICTURE_FOLDERS, "") if (root / name).is_dir()]
    for name in filter(None, names):
        picture = next(filter(None, (picture_named(folder, name) for folder in folders)), None)
        if picture is None:
            raise InputError(f"{folders[0]} has no picture named {name}.")
        file = labels / f"{name}.xml"
        try:
            tree = ElementTree.fromstring(read_text(file))
            width, height = (int(float(tree.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
            objects = [
                (
                    "ignore" if item.findtext("difficult") == "1" else item.findtext("name", ""),
                    [float(item.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")],
                )
                for item in tree.iter("object")
            ]
        except (ElementTree.ParseError, ValueError) as error:
            raise InputError(f"{file} is not a VOC annotation: {error}.") from error
        yield Listed(picture, objects, size=(width, height) if width else None)

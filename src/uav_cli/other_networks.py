"""Training and measuring MIRNet and the re-identification network, from files to files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.table import Table

from esm_detector.low_light import training as mirnet
from uav_association.appearance import SHIPPED_WEIGHTS, open_network
from uav_association.reid import training as reid
from uav_association.reid.crops import read_crops
from uav_association.reid.heat import heat_sheet
from uav_association.reid.ranking import rank, with_second_views
from uav_cli import terminal
from uav_core.arrays import Array
from uav_core.files import staged
from uav_core.pictures import write_picture
from uav_core.settings import DetectorSettings
from uav_core.settings_file import build
from uav_learning import devices
from uav_learning.recipes import read_recipe

_MAX_MEASURED = 100


def train(model: str, recipe: str | None, changes: Mapping[str, Any], data: Path, out: Path, resume: bool) -> None:
    module: Any = {"mirnet": mirnet, "reid": reid}[model]
    kind, key = (mirnet.MirnetRecipe, "detector.mirnet") if model == "mirnet" else (reid.ReidRecipe, "tracker.reid")
    checked = build(kind, read_recipe(recipe, Path(module.__file__).parent), changes)
    if devices.rank():
        terminal.silence()
    with devices.process_group(), terminal.progress_bar("Training") as progress:
        weights = module.train(checked, data, out, progress, resume)
    also = " --set detector.low_light=mirnet" if model == "mirnet" else ""
    terminal.out.print(f"To use the weights: --set {key}_weights={weights}{also}")


def validate_mirnet(data: Path, settings: DetectorSettings, out: Path) -> None:
    pictures = list(mirnet.read_bright(mirnet.PictureSource(), data).values())
    figures, sheet = mirnet.compare(pictures[:: len(pictures) // _MAX_MEASURED + 1], settings)
    _report("Treatment", figures, out, "treatments.png", sheet)


def validate_reid(data: Path, weights: Path | None, out: Path) -> None:
    embed, (crops, made) = open_network(weights or SHIPPED_WEIGHTS), with_second_views(read_crops(data))
    if made:
        terminal.warn("No vehicle has pictures from two cameras, so each is compared with turned and altered copies.")
    _report("Band", rank(crops, embed), out, "heat.png", heat_sheet(crops, embed))


def _report(title: str, figures: dict[str, dict[str, float]], out: Path, name: str, sheet: Array) -> None:
    with staged(out) as folder:
        (folder / "metrics.json").write_text(json.dumps(figures, indent=1), encoding="utf-8")
        write_picture(folder / name, sheet)
    table = Table(title, *next(iter(figures.values())), box=None)
    for row, values in figures.items():
        table.add_row(row, *(f"{value:.3f}" if isinstance(value, float) else str(value) for value in values.values()))
    terminal.out.print(table)
    terminal.out.print(f"metrics.json and {name} are in {out}")

"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Bags = Annotated[list[Path], Argument(metavar="BAG...", help="rosbag2 folders or files: one for all UAVs, or several.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write into.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings, as YAML.")]
Assignments = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting; may be repeated.")]

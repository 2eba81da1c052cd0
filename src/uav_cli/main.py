"""The `uav-perception` command. Each command imports what it needs, so that `--help` answers at once."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from uav_cli import network_commands as networks
from uav_cli import terminal
from uav_cli.options import Assignments, Bags, Config, Out
from uav_core.errors import InputError
from uav_sim.kinds import MISSION_KINDS, mission_kind

app = typer.Typer(
    help="One map of vehicles from several UAVs' RGB and infrared cameras, checked against SAR.",
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False,
)  # fmt: skip

Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
_DEMO_SEED = 7
_OBJECTS_PER_COLLECTION = 100_000  # at Python's 700, looking for cycles takes a tenth of a short command
_TORCH_EXTRA = {"torch", "onnx", "onnxscript", "safetensors", "faster_coco_eval", "matplotlib", "PIL"}


@app.command()
def demo(out: Out = Path("out/demo")) -> None:
    """Simulate two UAVs and a SAR pass, find the vehicles in their pictures, and score the map."""
    from uav_cli.summary import replay_and_report
    from uav_core.settings import load_settings

    mission = out / "mission"
    simulate(mission, "town", _DEMO_SEED, bands="rgb,ir")
    replay_and_report(
        [mission / "bag"], mission / "truth.json", load_settings(overrides={"sar.file": mission / "sar.csv"}), out
    )


@app.command()
def replay(
    bags: Bags,
    out: Out,
    sar: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="A SAR pass as CSV, GeoJSON, KML or GeoTIFF, or a folder of them; may be repeated."
        ),
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
    profile: Annotated[
        str | None, Option(metavar="paper", help="Run both algorithms as the paper prints them.")
    ] = None,
    truth: Annotated[Path | None, Option(metavar="FILE", help="A mission's truth.json, to score against.")] = None,
    without_poses: Annotated[
        bool, Option("--without-poses", help="Match in the pictures, as when no UAV has odometry.")
    ] = False,
) -> None:
    """Turn recorded flights into one map of vehicles."""
    from uav_cli.summary import replay_and_report
    from uav_core.settings import load_settings

    settings = load_settings(config, assignments or (), {"sar.file": sar or None, "profile": profile})
    replay_and_report(bags, truth, settings, out, use_poses=not without_poses)


@app.command()
def sar(
    raster: Annotated[Path, Argument(help="A geocoded GeoTIFF of power, amplitude, dB or complex pixels.")],
    out: Annotated[Path, Option(metavar="CUES.geojson", help="The file to write.")],
    pfa: Annotated[float | None, Option(help="False cues per pixel of plain speckle. Default: 1e-7.")] = None,
    length: Annotated[
        float | None, Option(metavar="METRES", help="The usual length of what is sought. Default: 4.5.")
    ] = None,
    band: Annotated[int | None, Option(help="Default: 1.")] = None,
    unit: Annotated[str | None, Option(help="power, amplitude or db. Default: told from the speckle.")] = None,
    config: Config = None,
    assignments: Assignments = None,
) -> None:
    """Find vehicle-sized returns in a SAR raster, and write them as cues."""
    from uav_cli.sar import write_cues
    from uav_core.settings import load_settings

    options = {"pfa": pfa, "length_m": length, "band": band, "unit": unit and unit.lower()}
    given = {key: value for key, value in options.items() if value is not None}
    write_cues(raster, out, load_settings(config, assignments or ()).sar, given)


@app.command()
def match(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="One MOTChallenge file for each camera.")],
    out: Out,
    fps: Annotated[
        list[float] | None, Option(min=0.5, max=1000, help="Frames a second; once, or for each file. Default: 30.")
    ] = None,
    start: Annotated[
        list[float] | None,
        Option(metavar="SECONDS", help="When frame 1 was taken, for each file in turn. Default: at the same moment."),
    ] = None,
) -> None:
    """Give cameras without poses shared ids: the same files and rows, with one id for each object."""
    from uav_cli.match import match_files

    match_files(files, fps or [30], start or [0], out)


@app.command()
def simulate(
    out: Out,
    kind: Annotated[str, Option(help=f"One of {', '.join(MISSION_KINDS)}.")] = "town",
    seed: Seed = 0,
    uavs: Annotated[int | None, Option(min=1, max=64, help="Default: the kind's own number.")] = None,
    bands: Annotated[
        str, Option(help="rgb, ir or rgb,ir for pictures; boxes for a faulty detector's boxes.")
    ] = "rgb,ir",
    night: Annotated[bool, Option("--night", help="The RGB pictures are nearly black.")] = False,
    rate: Annotated[
        float | None, Option(min=1, max=60, help="Frames a second. Default: 4 for pictures, 10 for boxes.")
    ] = None,
    bias_scale: Annotated[float, Option(min=0, max=10, help="Times the usual pose bias.")] = 1.0,
    sar_offset: Annotated[float, Option(min=0, max=500, help="Metres by which the SAR list is off.")] = 10.0,
    lateness: Annotated[float, Option(min=0, max=1, help="Seconds by which the cameras' stamps are late.")] = 0.0,
    sar_raster: Annotated[bool, Option("--sar-raster", help="Also write the pass as a raster, sar.tif.")] = False,
    training_pairs: Annotated[
        int | None, Option(min=1, help="Write this many labelled picture pairs, not a mission.")
    ] = None,
) -> None:
    """Write a mission with known truth: bag/, sar.csv and truth.json."""
    from uav_core.pictures import BANDS
    from uav_sim.mission import Mission
    from uav_sim.recorder import write_mission
    from uav_sim.training_pictures import write_training_pictures

    plan = mission_kind(kind, uavs)
    names = {name.strip() for name in bands.split(",")}
    if names != {"boxes"} and not names <= set(BANDS):
        raise InputError(f"--bands takes rgb, ir, rgb,ir or boxes, not '{bands}'.")
    with terminal.progress_bar("Simulating") as progress:
        if training_pairs:
            write_training_pictures(out, training_pairs, seed, progress)
        else:
            chosen = tuple(band for band in BANDS if band in names)
            write_mission(
                Mission(plan, seed, chosen, night, bias_scale, sar_offset, rate, lateness_s=lateness),
                out,
                progress,
                sar_raster,
            )
        progress(1, 1)
    terminal.out.print(f"The simulated {'pictures are' if training_pairs else 'mission is'} in {out}")


for command in (networks.detect, networks.dataset, networks.crops, networks.train, networks.val, networks.export):
    app.command()(command)


def main() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    terminal.show_logs()
    try:
        app(prog_name="uav-perception")
    except ModuleNotFoundError as error:
        if error.name not in _TORCH_EXTRA:
            raise
        _fail(f"This command needs {error.name}. In the project's folder, run: pip install '.[torch]'")
    except (InputError, OSError) as error:
        _fail(str(error))


def _fail(message: str) -> None:
    terminal.err.print(f"Error: {message}", style="red")
    sys.exit(2)

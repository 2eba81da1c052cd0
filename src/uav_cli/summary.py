"""A replay from files to files, and its summary."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sar_bridge.passes import read_passes
from uav_cli import terminal
from uav_cli.replay import replay
from uav_core.files import check_writable
from uav_core.settings import Settings
from uav_report.page import STATUS_NAMES, describe_offsets
from uav_report.results import write_results
from uav_report.scoring import describe_figures, read_truth, score, with_ids_of


def replay_and_report(
    bags: Sequence[Path], truth_file: Path | None, settings: Settings, out: Path, use_poses: bool = True
) -> None:
    truth = read_truth(truth_file) if truth_file else None
    check_writable(out)
    with terminal.progress_bar("Replaying") as progress:
        sar = read_passes(settings.sar, progress)
        run = replay(bags, sar.cues, settings, progress, use_poses)
    run.warnings.extend(sar.warnings)
    if truth and not run.map.origin:
        run.warnings.append("Vehicles without a position cannot be scored against the truth.")
    figures = score(run.map.targets, with_ids_of(sar.cues, truth)) if truth and run.map.origin else None
    write_results(out, run.map, run.warnings, run.boxes, figures)

    for warning in run.warnings:
        terminal.warn(warning)
    say, counts = terminal.out.print, Counter(target.status for target in run.map.targets)
    classes = Counter(target.label for target in run.map.targets if target.is_vehicle)
    say("Frames: " + ", ".join(f"{uav} {count}" for uav, count in run.frames.items()))
    kinds = ", ".join(f"{count} {name}" for name, count in classes.most_common(8))
    say(f"Vehicles: {classes.total()} ({kinds})" if classes else "Vehicles: none", style="bold")
    if offsets := describe_offsets(run.map):
        for status, name in STATUS_NAMES.items():
            say(f"{counts[status]:6d}  {status:13s} {name}")
        say("\n".join(offsets))
    if figures:
        say(describe_figures(figures))
    say(f"Results are in {out}. Open {out / 'report.html'}")

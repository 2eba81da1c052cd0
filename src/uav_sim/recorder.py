"""A simulated mission as files: `bag/`, `sar.csv` and `truth.json`."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer

from uav_core.errors import InputError
from uav_core.files import staged
from uav_core.poses import NS
from uav_core.typestore import typestore
from uav_sim.mission import START_S, Mission, Record

_ROS_DISTRO_FORMAT = 8  # Humble reads it, and so does Jazzy
_MARK = "simulated_by", "uav-perception"


def write_mission(mission: Mission, out: Path, progress: Callable[[int, int], None]) -> None:
    """Replaces an earlier simulated mission in `out`, but never another recording."""
    metadata = out / "bag" / "metadata.yaml"
    ours = metadata.is_file() and ": ".join(_MARK).encode() in metadata.read_bytes()
    if not ours and (taken := [name for name in ("bag", "sar.csv", "truth.json") if (out / name).exists()]):
        raise InputError(f"{out / taken[0]} is there already and was not simulated. Choose another folder.")

    def counted() -> Iterator[Record]:
        for record in mission.records():
            progress(record[0] - START_S * NS, round(mission.duration_s * NS))
            yield record

    cues = mission.cues
    rows = [
        f"{cue},{latitude:.7f},{longitude:.7f}\n"
        for cue, latitude, longitude in zip(cues.ids, cues.latitude, cues.longitude, strict=True)
    ]
    with staged(out) as folder:
        write_bag(counted(), folder / "bag")
        (folder / "sar.csv").write_text("id,latitude,longitude\n" + "".join(rows), encoding="utf-8")
        (folder / "truth.json").write_text(json.dumps(mission.truth), encoding="utf-8")


def write_bag(records: Iterable[Record], folder: Path, storage: StoragePlugin = StoragePlugin.MCAP) -> None:
    connections = {}
    with Writer(folder, version=_ROS_DISTRO_FORMAT, storage_plugin=storage) as writer:  # type: ignore[arg-type]
        writer.set_custom_data(*_MARK)
        for recorded_ns, topic, message in records:
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, message.__msgtype__, typestore=typestore(), offered_qos_profiles=[_qos(topic)]
                )
            writer.write(connections[topic], recorded_ns, typestore().serialize_cdr(message, message.__msgtype__))


def _qos(topic: str) -> Qos:
    """`ros2 bag play` offers this, so a listener that starts late still gets the static transforms."""
    durability = QosDurability.TRANSIENT_LOCAL if topic.endswith("/tf_static") else QosDurability.VOLATILE
    unset = QosTime(0, 0)
    return Qos(
        QosHistory.KEEP_LAST,
        10,
        QosReliability.RELIABLE,
        durability,
        unset,
        unset,
        QosLiveliness.AUTOMATIC,
        unset,
        False,
    )

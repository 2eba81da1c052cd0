"""The newest version of everything that the UAVs have sent. This is the whole state of a mission."""

from dataclasses import dataclass, field

from uav_core.geodesy import Origin
from uav_core.radio import Bulletin, Footprint, Thumbnail, TrackSummary


@dataclass
class SortieStore:
    origin: Origin | None = None
    origin_ns: int = 0
    tracks: dict[int, TrackSummary] = field(default_factory=dict)
    thumbnails: dict[int, Thumbnail] = field(default_factory=dict)
    footprints: dict[int, Footprint] = field(default_factory=dict)

    def absorb(self, bulletin: Bulletin) -> None:
        if bulletin.origin and (self.origin is None or bulletin.stamp_ns >= self.origin_ns):
            self.origin, self.origin_ns = bulletin.origin, bulletin.stamp_ns
        for track in bulletin.tracks:
            if track.version >= self.tracks.get(track.id, track).version:
                self.tracks[track.id] = track
        for thumbnail in bulletin.thumbnails:
            if thumbnail.version >= self.thumbnails.get(thumbnail.track, thumbnail).version:
                self.thumbnails[thumbnail.track] = thumbnail
        self.footprints |= {footprint.stamp_ns: footprint for footprint in bulletin.footprints}


SortieKey = tuple[str, int]  # UAV and boot

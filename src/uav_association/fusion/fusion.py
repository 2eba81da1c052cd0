"""The ground station's state: what every UAV has sent, the SAR cues, and the ids that have been given out."""

import math
from collections import defaultdict
from dataclasses import replace

from uav_association.fusion.mapping import Recalled, Solution, make_map
from uav_association.fusion.names import Names
from uav_association.fusion.store import SortieKey, SortieStore
from uav_association.fusion.vehicles import listed_targets
from uav_association.paper.association import associate
from uav_core.cues import GUESSED_OFFSET_M, Cues, SarPass
from uav_core.geodesy import Origin
from uav_core.radio import Bulletin
from uav_core.settings import Settings
from uav_core.targets import SarOffset, Target, TargetMap


class Fusion:
    """The map depends only on what has been received, not on its order or on how often `solve` is called; ids aside."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.cues = Cues.of()
        self.settings = settings or Settings()
        self.stores: dict[SortieKey, SortieStore] = defaultdict(SortieStore)
        self.names = Names()
        self._recalled: Recalled = {}
        self._far_off: set[SarPass] = set()

    def receive(self, bulletin: Bulletin) -> None:
        self.stores[bulletin.uav, bulletin.boot].absorb(bulletin)

    @property
    def without_fix(self) -> list[SortieKey]:
        """The sorties that have reported but cannot be put on the map yet."""
        return sorted(key for key, store in self.stores.items() if store.origin is None)

    def solve(self) -> TargetMap:
        """The whole map, afresh: whatever an earlier one had wrong leaves no trace."""
        stores = {key: self.stores[key] for key in sorted(self.stores) if self.stores[key].origin}
        self.names.know_cues(self.cues)
        if not stores or not (origin := next(iter(stores.values())).origin):
            return TargetMap(self.names.name(listed_targets(self.cues)))
        near = self.cues.near(origin)
        if self.settings.profile == "paper":
            solution = Solution(associate(stores, origin, self.cues[near], self.settings))
        else:
            solution = make_map(stores, origin, self.cues[near], self.settings, {})
            self._far_off = {source for source, offset in solution.map.sar_offsets.items() if _is_far(source, offset)}
            if self._far_off:  # the guess was wrong, so a better fit may lie beyond its reach
                solution = make_map(stores, origin, self.cues[near], self.settings, {}, self._far_off)
        self._recalled, far = solution.recalled, listed_targets(self.cues[~near])
        return replace(solution.map, targets=self.names.name(solution.map.targets + far))

    def solve_part(self, stores: dict[SortieKey, SortieStore], origin: Origin, cues: Cues) -> list[Target]:
        """The targets of some tracks and cues, without ids, with the help of the last whole map's biases."""
        return make_map(stores, origin, cues, self.settings, self._recalled, self._far_off).map.targets


def _is_far(source: SarPass, offset: SarOffset) -> bool:
    return not source.offset_m and math.hypot(offset.east_m, offset.north_m) > 3 * GUESSED_OFFSET_M

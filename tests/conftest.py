import subprocess
import sys

import pytest
from hypothesis import settings

from uav_sim.kinds import MISSION_KINDS
from uav_sim.mission import Mission
from uav_sim.recorder import write_mission

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def five():
    return Mission(MISSION_KINDS["five"], seed=3)


@pytest.fixture(scope="session")
def five_folder(five, tmp_path_factory):
    folder = tmp_path_factory.mktemp("five")
    write_mission(five, folder, lambda done, total: None)
    return folder


@pytest.fixture(scope="session")
def cli():
    def run(*arguments):
        return subprocess.run([sys.executable, "-m", "uav_cli", *map(str, arguments)], capture_output=True, text=True)

    return run

"""Prints docs/settings.md from the settings model:  python tools/settings_page.py > docs/settings.md"""

import json

from uav_core.settings import Settings, UavSettings
from uav_core.settings_file import flatten

INTRODUCTION = """# Settings

With the default topic names and TF, nothing needs setting. A key has the same dotted name in a YAML file
(`--config`, `config:=`), after `--set`, and as a ROS parameter. An unknown key is an error that names the nearest one.

```yaml
uavs:                 # or just: uavs: [uav1, uav2]
  uav1:
  uav2:
    camera: {mount_deg: [0, 60, 0]}
camera:
  mount_deg: [0, 90, 0]
sar.file: cues.csv    # paths in a file are relative to that file
```

`--set` wins over the file. Nodes read their settings once, at start.
"""


def page() -> str:
    lines = [
        INTRODUCTION,
        f"A UAV under `uavs` may have its own {', '.join(f'`{name}`' for name in UavSettings.model_fields)}.\n",
    ]
    lines += ["| Key | Default | Meaning |", "|---|---|---|"]
    for name, value in flatten(Settings().model_dump(mode="json", exclude={"uavs"})):
        *section, key = name.split(".")
        model = Settings.model_fields[section[0]].annotation if section else Settings
        meaning = " ".join(model.model_fields[key].description.split())
        lines.append(f"| `{name}` | {'' if value in (None, [], {}) else f'`{json.dumps(value)}`'} | {meaning} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")

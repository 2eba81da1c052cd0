# One file serves `ros2 launch uav_perception ... config:=FILE` and `uav-perception replay --config FILE`.
# docs/settings.md lists every key. Paths are relative to this file.

uavs:
  uav1:
  uav2:
    # Values under a UAV win over the fleet's. This camera is tilted 30 degrees forward:
    # camera: {mount_deg: [0, 60, 0]}

# Without TF, give the mount: roll, pitch and yaw on the body. This one looks straight down.
# camera:
#   mount_deg: [0, 90, 0]

# sar:
#   file: cues.csv
#   time: 2026-09-21T09:30:00Z

"""The ROS 2 nodes: thin shells around the classes that replay uses."""

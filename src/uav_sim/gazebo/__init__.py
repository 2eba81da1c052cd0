"""A mission in Gazebo: its world, the server, steering, and what is kept of the flight. Nothing here imports Gazebo."""

# All that crosses between Gazebo and ROS, in ros_gz_bridge's format. A row with {uav} is repeated for each UAV.
# The queues hold more than the simulator lets Gazebo run ahead.

# Each message lets Gazebo take one step.
- topic_name: /sim/step
  ros_type_name: std_msgs/msg/Empty
  gz_type_name: gz.msgs.Empty
  direction: ROS_TO_GZ
  subscriber_queue: 100

- topic_name: /sim/{uav}/twist
  ros_type_name: geometry_msgs/msg/Twist
  gz_type_name: gz.msgs.Twist
  direction: ROS_TO_GZ
  subscriber_queue: 10

# Where the UAV really is. The simulator adds the errors, and publishes odom and fix.
- topic_name: /sim/{uav}/truth
  ros_type_name: nav_msgs/msg/Odometry
  gz_type_name: gz.msgs.Odometry
  direction: GZ_TO_ROS
  publisher_queue: 250

- topic_name: /{uav}/rgb/image_raw
  ros_type_name: sensor_msgs/msg/Image
  gz_type_name: gz.msgs.Image
  direction: GZ_TO_ROS
  publisher_queue: 50

- topic_name: /{uav}/rgb/camera_info
  ros_type_name: sensor_msgs/msg/CameraInfo
  gz_type_name: gz.msgs.CameraInfo
  direction: GZ_TO_ROS
  publisher_queue: 50

- topic_name: /{uav}/ir/image_raw
  ros_type_name: sensor_msgs/msg/Image
  gz_type_name: gz.msgs.Image
  direction: GZ_TO_ROS
  publisher_queue: 50

- topic_name: /{uav}/ir/camera_info
  ros_type_name: sensor_msgs/msg/CameraInfo
  gz_type_name: gz.msgs.CameraInfo
  direction: GZ_TO_ROS
  publisher_queue: 50

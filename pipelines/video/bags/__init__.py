"""ROS 1 and ROS 2 bags: their files, their cameras as recordings, and their odometry."""

<?xml version="1.0"?>
<package format="3">
  <name>ag_comm_bringup</name>
  <version>0.1.0</version>
  <description>The ag-comm command, launch files, bags, reports and studies.</description>
  <maintainer email="maintainers@ag-comm.invalid">The ag-comm maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Python libraries that rosdep lacks, or has too old, come from pip: see docs/install.md. -->
  <exec_depend>ag_comm_agents</exec_depend>
  <exec_depend>ag_comm_msgs</exec_depend>
  <exec_depend>ag_comm_sim</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

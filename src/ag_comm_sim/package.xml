<?xml version="1.0"?>
<package format="3">
  <name>ag_comm_sim</name>
  <version>0.1.0</version>
  <description>The air-ground model of ag-comm, and its world, channel, terminal and vehicle nodes.</description>
  <maintainer email="maintainers@ag-comm.invalid">The ag-comm maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Python libraries that rosdep lacks, or has too old, come from pip: see docs/install.md. -->
  <exec_depend>ag_comm_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-transforms3d</exec_depend>
  <exec_depend>python3-shapely</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

<?xml version="1.0"?>
<package format="3">
  <name>ag_comm_agents</name>
  <version>0.1.0</version>
  <description>Policies for ag-comm: training, evaluation, and the policy nodes.</description>
  <maintainer email="maintainers@ag-comm.invalid">The ag-comm maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Python libraries that rosdep lacks, or has too old, come from pip: see docs/install.md. -->
  <exec_depend>ag_comm_msgs</exec_depend>
  <exec_depend>ag_comm_sim</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

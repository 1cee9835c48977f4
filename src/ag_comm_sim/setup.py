"""For colcon. pip installs the whole project from the root pyproject.toml."""

from setuptools import find_packages, setup

setup(
    name="ag_comm_sim",
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["py.typed", "*.xml", "scenarios/*", "worlds/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/ag_comm_sim"]),
        ("share/ag_comm_sim", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "world = ag_comm_sim.nodes.world:WorldNode.main",
            "channel = ag_comm_sim.nodes.channel:ChannelNode.main",
            "terminal = ag_comm_sim.nodes.terminal:TerminalNode.main",
            "kinematic_vehicle = ag_comm_sim.vehicles.kinematic:KinematicVehicle.main",
            "gazebo = ag_comm_sim.vehicles.gazebo.simulator:SimulatorNode.main",
            "gazebo_vehicle = ag_comm_sim.vehicles.gazebo.vehicle:GazeboVehicle.main",
            "mavlink_vehicle = ag_comm_sim.vehicles.mavlink.vehicle:MavlinkVehicle.main",
            "fix_terminal = ag_comm_sim.nodes.real_users:FixTerminalNode.main",
        ]
    },
)

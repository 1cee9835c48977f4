"""For colcon. pip installs the whole project from the root pyproject.toml."""

from setuptools import find_packages, setup

setup(
    name="ag_comm_sim",
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["py.typed", "*.ini", "*.xml", "scenarios/*", "worlds/*", "*.safetensors"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/ag_comm_sim"]),
        ("share/ag_comm_sim", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "world = ag_comm_sim.nodes.programs:world",
            "channel = ag_comm_sim.nodes.programs:channel",
            "terminal = ag_comm_sim.nodes.programs:terminal",
            "kinematic_vehicle = ag_comm_sim.nodes.programs:kinematic_vehicle",
            "gazebo = ag_comm_sim.nodes.programs:gazebo",
            "gazebo_vehicle = ag_comm_sim.nodes.programs:gazebo_vehicle",
            "mavlink_vehicle = ag_comm_sim.nodes.programs:mavlink_vehicle",
            "fix_terminal = ag_comm_sim.nodes.programs:fix_terminal",
        ]
    },
)

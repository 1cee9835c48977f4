"""For colcon. pip installs the whole project from the root pyproject.toml."""

from setuptools import find_packages, setup

setup(
    name="ag_comm_agents",
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["py.typed", "shipped/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/ag_comm_agents"]),
        ("share/ag_comm_agents", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "uav_policy = ag_comm_agents.nodes.programs:uav_policy",
            "user_policy = ag_comm_agents.nodes.programs:user_policy",
            "sensing_policy = ag_comm_agents.nodes.programs:sensing_policy",
            "coordinator = ag_comm_agents.nodes.programs:coordinator",
        ]
    },
)

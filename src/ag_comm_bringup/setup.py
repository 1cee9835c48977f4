"""For colcon. pip installs the whole project from the root pyproject.toml."""

from pathlib import Path

from setuptools import find_packages, setup

SHARED_FOLDERS = ("launch", "config", "config/scenarios", "config/studies", "worlds")

setup(
    name="ag_comm_bringup",
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["py.typed", "*.jinja", "page/*", "studies/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/ag_comm_bringup"]),
        ("share/ag_comm_bringup", ["package.xml"]),
        *(
            (f"share/ag_comm_bringup/{name}", [str(path) for path in Path(name).glob("*.*")])
            for name in SHARED_FOLDERS
        ),
    ],
    entry_points={
        "console_scripts": [
            "ag-comm = ag_comm_bringup.cli:main",
            "group = ag_comm_bringup.run.compose:main",
            "results = ag_comm_bringup.nodes.programs:results",
            "recorder = ag_comm_bringup.nodes.programs:recorder",
            "markers = ag_comm_bringup.nodes.programs:markers",
            "console = ag_comm_bringup.nodes.programs:console",
        ]
    },
)

"""This package's executables, for `ros2 run`."""

from ag_comm_sim.nodes.programs import program

results = program("ag_comm_bringup.nodes.results:ResultsNode")
recorder = program("ag_comm_bringup.nodes.recorder:RecorderNode")
markers = program("ag_comm_bringup.nodes.markers:MarkersNode")
console = program("ag_comm_bringup.nodes.console:ConsoleNode")

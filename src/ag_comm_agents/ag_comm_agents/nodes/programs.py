"""This package's executables, for `ros2 run`."""

from ag_comm_sim.nodes.programs import program

uav_policy = program("ag_comm_agents.nodes.uav_policy:UavPolicyNode")
user_policy = program("ag_comm_agents.nodes.user_policy:UserPolicyNode")
sensing_policy = program("ag_comm_agents.nodes.sensing_policy:SensingPolicyNode")
coordinator = program("ag_comm_agents.nodes.coordinator:CoordinatorNode")

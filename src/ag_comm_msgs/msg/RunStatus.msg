# What is being played, and how it stands. Published when the state changes, and latched.

uint8 STARTING=0
uint8 PLAYING=1
uint8 PAUSED=2
uint8 FINISHED=3
uint8 FAILED=4
uint8 STOPPED=5  # by the stop service

std_msgs/Header header
uint8 state              # one of the constants above
string reason            # why the run failed or ended early
bool cleared             # real drones may arm: every check and every node is ready
uint32 format_version    # of these messages, as a bag stores them
string scenario          # the resolved scenario, as JSON
string policy            # the policy's name, as a label
string backend           # what flies the UAVs
string[] caveats         # how the scenario differs from what the policy was trained on
uint64 seed
uint32 episode           # counts resets, from 0
uint32 slots             # closed so far in this episode
float64 wall_time        # s spent playing them, start-up and pauses excluded
uint32 late              # answers that missed their deadline
uint32 rejected          # stale, duplicate or invalid messages
uint32 interventions     # control periods in which a safety stage overrode a command
string scenario_name     # the scenario's shipped name or its file's, as a label

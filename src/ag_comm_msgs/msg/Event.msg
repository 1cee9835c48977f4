# A step of a drone's duty, or an operator's command.

string kind     # such as took_off, relieved, hold, fail or add_crowd; docs/base.md lists them
int32 uav       # the drone; -1 for none
int32 post      # -1 for none
uint32[] users  # of a crowd
float64 x       # m, of a crowd's centre
float64 y       # m

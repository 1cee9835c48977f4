# Opens a slot. Every message of the slot carries this stamp.
# Slot 0 is repeated until the whole graph has answered it, and it starts a node afresh.

std_msgs/Header header
uint32 episode  # counts resets, from 0
uint32 slot     # within the episode, from 0

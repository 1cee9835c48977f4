# What one drone is to do. Published as soon as it changes, and latched.

uint8 READY=0       # parked, with a fresh pack
uint8 TAKING_OFF=1  # straight up, to `goal`
uint8 OUTBOUND=2    # on its way to its post
uint8 SERVING=3     # flown by the policy
uint8 RETURNING=4   # on its way to its pad
uint8 LANDING=5     # straight down
uint8 SWAPPING=6    # down, and waiting for a pack
uint8 CHECKING=7    # an autopilot goes through preflight
uint8 GROUNDED=8    # down, and stays there until it is told to resume
uint8 FAILED=9

std_msgs/Header header    # the stamp of the latest slot
uint8 phase               # one of the constants above
bool hold                 # brake, and stay there
int32 post                # the one that it holds or is on its way to; -1 for none
geometry_msgs/Point goal  # m, in the frame `map`: where this phase ends
uint32 swaps              # how many fresh packs it has been given

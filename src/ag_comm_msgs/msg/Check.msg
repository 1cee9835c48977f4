# One of a drone's preflight checks.

uint8 PENDING=0
uint8 PASSED=1
uint8 FAILED=2

string name
uint8 state    # one of the constants above
string detail  # what was found, or what to do about it

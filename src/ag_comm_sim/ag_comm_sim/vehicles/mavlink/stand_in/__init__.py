"""A small simulated multirotor that speaks MAVLink, for rehearsals without hardware.

It copies what PX4 and ArduCopter do in their own simulators, under their parameters' names. It
shares no code with the rest of ag-comm, so that a mistake in a frame or a mode number there cannot
be cancelled by the same mistake here.
"""

"""An airfield for flying the same cases on real firmware and on the stand-in.

A judge reads the simulators' true positions, and sets their parameters, on a port of its own. A relay
on ag-comm's port cuts, delays and narrows the link.
"""

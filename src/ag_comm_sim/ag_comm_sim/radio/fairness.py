"""Jain's index and fair throughput, from the sum of the users' rates and the sum of their squares.

They take sums, and not the rates, so that a search can update the sums for each move that it tries.
"""

from ag_comm_sim.arrays import A


def jain_index(total: A, squares: A, users: A | int) -> A:
    """From 1/users, when one user gets everything, to 1. It is zero when nobody gets anything."""
    return total * total / (users * squares + 1e-30)


def fair_throughput(total: A, squares: A, users: A | int) -> A:
    return jain_index(total, squares, users) * total

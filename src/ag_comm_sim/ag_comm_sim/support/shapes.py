"""Checking the arrays that users' own code returns."""

from ag_comm_sim.support.errors import InputError


def require_shape(what: str, values: object, shape: tuple[int, ...], axes: str) -> None:
    """`axes` names the axes of `shape`, as in "[users, episodes]"."""
    found = getattr(values, "shape", None)
    if found is None or tuple(found) != shape:
        came = f"a {type(values).__name__}" if found is None else f"one of shape {list(found)}"
        raise InputError(
            f"{what} should give an array of shape {axes}, here {list(shape)}, but gave {came}"
        )

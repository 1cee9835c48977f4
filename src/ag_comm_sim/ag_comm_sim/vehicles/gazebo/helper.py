"""Speaks gz-transport for us, in lines of JSON. It runs under Gazebo's own Python.

    helper.py command UAVS        reads orders from standard input
    helper.py listen UAVS FOLDER  prints poses, and saves camera frames in FOLDER

They are two processes because a request can stall in a process that also has subscriptions.
"""

import importlib
import json
import os
import signal
import sys
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# Jetty and later, Ionic, Harmonic
TRANSPORT, MSGS = next(
    (transport, msgs)
    for transport, msgs in (("", ""), ("14", "11"), ("13", "10"))
    if find_spec(f"gz.transport{transport}")
)
WORLD = "/world/field"
TIMEOUT_MS = 20_000


def message(module: str) -> Any:
    return getattr(
        importlib.import_module(f"gz.msgs{MSGS}.{module}_pb2"),
        module.title().replace("_", "").replace("PoseV", "Pose_V"),
    )


def command(node: Any, uavs: int) -> None:
    twist, control, poses, colour, boolean = map(
        message, ("twist", "world_control", "pose_v", "material_color", "boolean")
    )
    drones = [node.advertise(f"/uav_{uav}/twist", twist) for uav in range(uavs)]
    painter = node.advertise(f"{WORLD}/material_color", colour)
    while (
        not all(drone.has_connections() for drone in drones)
        or f"{WORLD}/control" not in node.service_list()
    ):
        time.sleep(0.05)

    def request(service: str, content: Any) -> None:
        # Never retried: the first request may have been carried out.
        if not node.request(f"{WORLD}/{service}", content, type(content), boolean, TIMEOUT_MS)[0]:
            sys.exit(f"Gazebo did not answer {service}")

    for order in map(json.loads, sys.stdin):
        for drone, (x, y, z) in zip(drones, order["velocities"], strict=True):
            drone.publish(twist(linear={"x": x, "y": y, "z": z}))
        for name, (r, g, b) in order.get("colours", {}).items():
            paint = {"r": r, "g": g, "b": b, "a": 1}
            painter.publish(
                colour(entity={"name": name}, ambient={"a": 1}, diffuse={"a": 1}, emissive=paint)
            )
        if places := order.get("places"):
            request("set_pose_vector", poses(pose=places))
        time.sleep(order.get("wait_s", 0))
        request("control", control(pause=True, multi_step=order["steps"]))


def listen(node: Any, uavs: int, folder: str) -> None:
    def on_pose(uav: int, odometry: Any) -> None:
        stamp = odometry.header.stamp
        at = odometry.pose.position
        turn = odometry.pose.orientation
        line = [uav, stamp.sec + stamp.nsec / 1e9, at.x, at.y, at.z, turn.w, turn.x, turn.y, turn.z]
        os.write(1, f"{json.dumps(line)}\n".encode())

    def on_frame(camera: str, image: Any) -> None:
        milliseconds = image.header.stamp.sec * 1000 + image.header.stamp.nsec // 10**6
        draft = Path(folder, f"{camera}.part")
        draft.write_bytes(f"P6 {image.width} {image.height} 255\n".encode() + image.data)
        draft.replace(Path(folder, f"{camera}-{milliseconds:012}.ppm"))

    for uav in range(uavs):
        node.subscribe(message("odometry"), f"/uav_{uav}/odometry", partial(on_pose, uav))
    for camera in ("overview", "chase") if folder else ():
        node.subscribe(message("image"), f"/{camera}", partial(on_frame, camera))
    signal.pause()


if __name__ == "__main__":
    transport = importlib.import_module(f"gz.transport{TRANSPORT}")
    message("twist")
    if sys.argv[1] == "command":
        command(transport.Node(), int(sys.argv[2]))
    elif sys.argv[1] == "listen":
        listen(transport.Node(), int(sys.argv[2]), sys.argv[3])

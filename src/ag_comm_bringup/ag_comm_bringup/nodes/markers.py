"""Draws the run for RViz: the site, the UAVs with their trails, and users coloured by their UAV."""

import time
from collections import deque

from ag_comm_msgs.msg import Links, Positions
from geometry_msgs.msg import Point
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ag_comm_bringup.nodes.site_markers import site_markers
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode
from ag_comm_sim.ros.plain import Opening
from ag_comm_sim.support.colours import uav_rgb

MARKERS = topics.Topic("markers", MarkerArray)
SITE_MARKERS = topics.Topic("site_markers", MarkerArray, latched=True)
_KEEP_ALL = QoSProfile(depth=500, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOST_NAMED = 30
_FRAME_S = 0.1
_TRAIL_POINTS = 500
# The slot that was published before anyone watched, which is all that a paused run has.
_LAST_SLOT = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def _colour(uav: int, alpha: float = 1.0) -> ColorRGBA:
    red, green, blue = uav_rgb(uav)
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)


class MarkersNode(GraphNode):
    """It samples the latest slot ten times a second, and only while someone is watching."""

    node_name = "markers"

    def configure(self) -> None:
        self._publisher = self.advertise(MARKERS, qos=topics.FRESH)
        self._site_publisher = self.advertise(SITE_MARKERS, qos=_KEEP_ALL)
        self._site_to_draw = site_markers(self.scenario)
        self._sources: list[Subscription] = []
        self._latest = [b"", b""]
        self._trails: list[deque[Point]] = []
        self._episode = -1
        self.alarm = 0.0

    def on_alarm(self) -> None:
        self.alarm = time.monotonic() + _FRAME_S
        # A piece at a time, since real drones may be waiting on this process.
        watched = self._site_publisher.get_subscription_count()
        if watched and (piece := next(self._site_to_draw, None)):
            self._site_publisher.publish(MarkerArray(markers=[piece]))
        if not self._sources and self._publisher.get_subscription_count():
            self._sources = [  # not before, since the world serialises only for a subscriber
                self.listen(topic, lambda _: None, qos=_LAST_SLOT, raw=True)
                for topic in (topics.POSITIONS, topics.LINKS)
            ]
            self.polled.update(self._sources)
        for index, source in enumerate(self._sources):
            if taken := self.take_raw(source):
                self._latest[index] = taken[0]
        if all(self._latest) and self._publisher.get_subscription_count():
            positions, links = map(deserialize_message, self._latest, (Positions, Links))
            if Opening.of(positions, self.scenario).positions:
                drawn = self._draw(positions, links)
                drawn.markers.extend(self._names(positions))
                self._publisher.publish(drawn)

    def _names(self, positions: Positions) -> list[Marker]:
        names = self.scenario.users.names or ()
        text_m = self.scenario.area.size_m / 60
        labels = []
        for user, name in enumerate(names if len(names) <= _MOST_NAMED else ()):
            label = Marker(header=positions.header, ns="names", id=user, text=name)
            label.type = Marker.TEXT_VIEW_FACING
            label.color.a = label.pose.orientation.w = 1.0
            label.scale.z = text_m
            place = positions.users[user]
            label.pose.position = Point(x=place.x, y=place.y, z=place.z + 1.5 * text_m)
            labels.append(label)
        return labels

    def _draw(self, positions: Positions, links: Links) -> MarkerArray:
        if positions.episode != self._episode:
            self._episode = positions.episode
            self._trails = [deque(maxlen=_TRAIL_POINTS) for _ in positions.uavs]
        size, edge = self.scenario.area.size_m, self.scenario.edge_m

        def marker(
            name: str, shape: int, scale: float, points: list[Point], colours: list[ColorRGBA]
        ) -> Marker:
            drawn = Marker(
                header=positions.header, ns=name, type=shape, points=points, colors=colours
            )
            drawn.color.a = drawn.pose.orientation.w = 1.0
            messages.write_xyz(
                drawn.scale, [scale * size] * (3 if shape != Marker.LINE_LIST else 1)
            )
            return drawn

        corners = [Point(x=x * edge, y=y * edge) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
        sides = [
            corner
            for side in zip(corners, corners[1:] + corners[:1], strict=True)
            for corner in side
        ]
        served = [
            (user, uav)
            for user, uav in zip(positions.users, links.uav, strict=False)
            if 0 <= uav < len(positions.uavs)
        ]
        beams = [(end, uav) for user, uav in served for end in (user, positions.uavs[uav])]
        trails = []
        for uav, (trail, point) in enumerate(zip(self._trails, positions.uavs, strict=True)):
            if not trail or abs(trail[-1].x - point.x) + abs(trail[-1].y - point.y) > size / 400:
                trail.append(point)
            trails += [(each, uav) for each in trail]
        uavs = [(point, uav) for uav, point in enumerate(positions.uavs)]
        layers = (
            ("field", Marker.LINE_LIST, 0.002, [(corner, -1) for corner in sides], 1.0),
            ("uavs", Marker.SPHERE_LIST, 0.025, uavs, 1.0),
            ("trails", Marker.SPHERE_LIST, 0.004, trails, 0.7),
            ("users", Marker.CUBE_LIST, 0.012, served, 1.0),
            ("links", Marker.LINE_LIST, 0.001, beams, 0.4),
        )
        return MarkerArray(
            markers=[
                marker(
                    name,
                    shape,
                    scale,
                    [point for point, _ in items],
                    [_colour(uav, alpha) for _, uav in items],
                )
                for name, shape, scale, items, alpha in layers
            ]
        )

# Two PX4 instances in its SIH simulator. docs/hardware.md explains every key, and docs/firmware.md
# how to start them, 25 m apart. PX4's Gazebo world lies at sea level: there, altitude_m is 0.
origin: {latitude_deg: 47.397742, longitude_deg: 8.545594, altitude_m: 488}
drones:
  - {system_id: 1, connection: "udpin:127.0.0.1:14540"}
  - {system_id: 2, connection: "udpin:127.0.0.1:14541"}

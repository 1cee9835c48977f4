# Two PX4 SITL instances at PX4's default home. docs/hardware.md explains every key.
origin: {latitude_deg: 47.397742, longitude_deg: 8.545594, altitude_m: 488}
drones:
  - {system_id: 1, connection: "udpin:127.0.0.1:14540"}
  - {system_id: 2, connection: "udpin:127.0.0.1:14541"}

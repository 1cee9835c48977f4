# A 200 m field for first flights. The radio is weaker than the paper's by the ratio of the
# fields' areas, so that where the drones fly matters as much.
area: {size_m: 200}
time: {duration_s: 120, slot_s: 0.2}
uavs: {count: 2, altitude_m: 20, speed_mps: 4, safe_distance_m: 10, start_radius_m: 50}
users:
  count: 6
  mobility: {model: random_walk, speed_mps: [0.5, 1.5]}
radio: {tx_power_dbm: -10}

# The scenario of Ding, Xu, Gao and Shen (2022). Every value is also the default.
area: {size_m: 2000}
time: {duration_s: 200, slot_s: 0.2}
uavs: {count: 2, altitude_m: 100, speed_mps: 10, safe_distance_m: 5, start_radius_m: 500}
users:
  count: 10
  mobility: {model: random_walk, speed_mps: [1, 5]}
radio:
  bandwidth_hz: 1e6
  tx_power_dbm: 10
  noise_dbm_per_hz: -170
  channel: {model: free_space, reference_gain_db: -50}

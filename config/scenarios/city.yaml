# Pedestrians among buildings, where a low angle loses the line of sight.
area: {size_m: 1500}
uavs: {count: 3, altitude_m: 120, start_radius_m: 375}
users:
  count: 30
  required_rate_bps: 500e3
  mobility: {model: gauss_markov, speed_mps: [0.8, 2]}
radio:
  bandwidth_hz: 5e6
  channel: {model: urban, reference_gain_db: -38.5, shadowing_db: 4}  # free space at 1 m and 2 GHz
policy: pmaddpg-city

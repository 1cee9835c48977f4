# Pedestrians among buildings, where a low angle loses the line of sight. 5 MHz of LTE.
area: {size_m: 1500}
uavs: {count: 3, altitude_m: 120, start_radius_m: 375}
users:
  count: 30
  required_rate_bps: 500e3
  mobility: {model: gauss_markov, speed_mps: [0.8, 2]}
radio:
  bandwidth_hz: 5e6
  tx_power_dbm: 23
  carrier_hz: 2e9
  noise_figure_db: 9
  channel: {model: urban, shadowing_db: 4}

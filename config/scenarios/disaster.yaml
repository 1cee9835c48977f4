# Survivors in a few groups. Rescuers arrive, a UAV fails, and the rest run on their batteries.
# 3 MHz of LTE in a low band.
area: {size_m: 3000}
time: {duration_s: 400}
uavs: {count: 4, start_radius_m: 600, battery_wh: 80}
users:
  count: 30
  required_rate_bps: 250e3
  mobility: {model: hotspots, hotspots: 5, spread_m: 120, drift_mps: 0.3, speed_mps: [0, 1]}
radio:
  bandwidth_hz: 3e6
  tx_power_dbm: 13
  carrier_hz: 800e6
  noise_figure_db: 9
  channel: {model: suburban, shadowing_db: 3}
events:
  - {at_s: 100, action: join, users: [24, 25, 26, 27, 28, 29]}
  - {at_s: 200, action: leave, uavs: [1]}

# Dense, slow crowds around a venue. The UAVs reuse one band, so they interfere.
area: {size_m: 800}
uavs: {count: 4, altitude_m: 60, start_radius_m: 200}
users:
  count: 80
  required_rate_bps: 1e6
  mobility: {model: hotspots, hotspots: 4, spread_m: 45, drift_mps: 0.5, speed_mps: [0.3, 1.2]}
radio:
  bandwidth_hz: 10e6
  band: shared
  channel: {model: suburban, reference_gain_db: -38.5}  # free space at 1 m and 2 GHz
policy: pmaddpg-stadium

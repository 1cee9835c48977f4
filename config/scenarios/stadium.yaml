# Dense, slow crowds around a venue. The UAVs reuse one band of NR, so they interfere.
area: {size_m: 800}
uavs: {count: 4, altitude_m: 60, start_radius_m: 200}
users:
  count: 80
  required_rate_bps: 1e6
  mobility: {model: hotspots, hotspots: 4, spread_m: 45, drift_mps: 0.5, speed_mps: [0.3, 1.2]}
radio:
  bandwidth_hz: 20e6
  tx_power_dbm: 23
  carrier_hz: 3.5e9
  noise_figure_db: 9
  rate: nr
  band: shared
  antenna: {beamwidth_deg: 120}
  channel: {model: suburban}

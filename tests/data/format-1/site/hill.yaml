site: hill.site
time: {duration_s: 40, slot_s: 5}
objective: proportional_fair
airspace:
  ceiling_m: 110
  no_fly: [{file: zones.geojson}, {centre: [150, 150], radius_m: 20}]
uavs: {altitude_m: 70, climb_mps: 3, endurance_min: 20, start: [[-40, 20], [60, -30]]}
users: {file: people.csv, required_rate_bps: 5e5}
radio:
  bandwidth_hz: 5e6
  noise_figure_db: 7
  rate: nr
  antenna: {beamwidth_deg: 140}
  channel: {indoor_loss_db: 12, rician_k_db: 10}
backhaul:
  gateways: [{at: {latitude_deg: -60.5003, longitude_deg: 24.9}, height_m: 5, capacity_bps: 20e6}]
base: {at: [0, -60], spare_uavs: 1, swap_s: 60}
sensing: {range_m: 300, noise_m: 5, delay_s: 5}

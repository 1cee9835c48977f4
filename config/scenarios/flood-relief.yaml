# The town of `flood`, with all that `ag-comm plan` needs: a truck that has a line to the outside, a
# base beside it, and batteries.
site: {style: hills, seed: 0}
origin: {latitude_deg: 46.5, longitude_deg: 11.0, altitude_m: 300}
area: {size_m: 2000}
time: {duration_s: 600, slot_s: 1}
airspace:
  no_fly: [{centre: [-130, 130], radius_m: 130}]
uavs:
  altitude_m: 80
  climb_mps: 3
  endurance_min: 25
  start: [[300, -300], [330, -300], [360, -300]]
users:
  file: flood.csv
  required_rate_bps: 250e3
radio:
  bandwidth_hz: 10e6
  tx_power_dbm: 23
  carrier_hz: 2e9
  noise_figure_db: 9
backhaul:
  gateways: [{at: [130, -400], height_m: 8}]
base: {at: [100, -450]}

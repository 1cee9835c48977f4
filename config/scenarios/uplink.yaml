# Yin, Zhao, Zhao and Yu (2019): one UAV finds still users from their signal strength alone.
kind: uplink
time: {duration_s: 200, slot_s: 2}
users: {count: 5}
radio:
  channel: {exponent: 2}
uplink: {history: 4, measurement_noise_db: 0}

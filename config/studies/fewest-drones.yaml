# How many drones give 95% of a city's users the required 500 kbit/s?
scenarios:
  - {scenario: city, vary: {uavs.count: [1, 2, 3, 4, 5, 6, 7, 8]}}
policies: [pmaddpg, centroid]
episodes: 20
fewest_uavs: {figure: p5_rate_kbps, at_least: 500}

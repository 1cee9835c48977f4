scenarios:
  - {name: Small, set: {time.duration_s: 20, time.slot_s: 2, users.count: 3}, vary: {uavs.count: [1, 2]}}
algorithms:
  - {algo: dqn-common, name: DQN, set: {episodes: 2, buffer: 100, user_width: 4}}
policies: [{policy: circle, name: Circle}]
seeds: [0]
limit: {updates: 4}
episodes: 3
curve_episodes: 2
fewest_uavs: {figure: total_mbit, at_least: 20}
journal: {width_in: 3, figures: [fair_mbit, jain]}

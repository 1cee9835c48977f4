# `paper` without the time cap, and with the published recipe. It is meant for a cluster.
scenarios:
  - vary: {users.count: [2, 4, 8, 12, 16, 20]}
  - vary: {uavs.count: [2, 3, 4, 5]}
algorithms:
  - pmaddpg-structured
  - ac-pmaddpg
  - dqn-common
  - dqn-distributed
  - {algo: pmaddpg-paper, limit: {updates: 200000}}  # 20,000 episodes
policies: [planner, centroid, circle, circle-strongest]
seeds: [0, 1, 2]
limit: {updates: 100000}
episodes: 1000
curve_episodes: 200
figures: paper

# Figures 3 to 9 of Ding et al., in about an hour on two cores.
scenarios:
  - vary: {users.count: [2, 4, 8, 12, 16, 20]}
  - vary: {uavs.count: [2, 3, 4, 5]}
algorithms: [pmaddpg-structured, ac-pmaddpg, dqn-common, dqn-distributed]
policies: [planner, centroid, circle, circle-strongest]
seeds: [0, 1, 2]
limit: {budget: 45}
episodes: 200
figures: paper

# A rough sketch of `paper`, in a few minutes on two cores.
scenarios:
  - vary: {users.count: [2, 10, 20]}
  - vary: {uavs.count: [2, 4]}
algorithms: [pmaddpg-structured, ac-pmaddpg, dqn-common, dqn-distributed]
policies: [planner, centroid, circle, circle-strongest]
seeds: [0, 1]
limit: {budget: 8}
episodes: 50
curve_episodes: 8
figures: paper

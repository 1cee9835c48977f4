# The settings that the paper leaves open in PMADDPG, changed one at a time at 2×2.
scenarios:
  - set: {users.count: 2}
algorithms:
  - {algo: pmaddpg-paper, set: {episodes_at_once: 50}}
  - {algo: pmaddpg-paper, set: {episodes_at_once: 50}, vary: {width: [32, 128]}}
  - {algo: pmaddpg-paper, set: {episodes_at_once: 50}, vary: {updates_per_episode: [1, 50]}}
  - {algo: pmaddpg-paper, set: {episodes_at_once: 50}, vary: {zeta: [1]}}
  - {algo: pmaddpg-paper, set: {episodes_at_once: 50}, vary: {saturation_penalty: [0.01]}}
  - {algo: pmaddpg-paper, set: {episodes_at_once: 50}, vary: {heading_noise: [0.0318]}}  # 0.1 rad
  - {algo: pmaddpg-paper, set: {episodes_at_once: 50}, limit: {env_steps: 5e6}}  # 5,000 episodes
policies: [planner, circle]
seeds: [0, 1, 2]
limit: {budget: 15}

"""Stable-Baselines3's PPO: `python sb3_ppo.py 200000`, then `ag-comm eval --policy sb3_ppo:Ppo`."""

import sys
from functools import cache

import supersuit
from stable_baselines3 import PPO

from ag_comm_agents.environments.adapter import OutsidePolicy
from ag_comm_agents.environments.uav_env import UavEnv

load = cache(PPO.load)


class Ppo(OutsidePolicy):
    def actions(self, agent, observations):
        return load("ppo.zip").predict(observations, deterministic=True)[0]


if __name__ == "__main__":
    env = supersuit.pettingzoo_env_to_vec_env_v1(UavEnv("paper", {"time.slot_s": 5}))
    env = supersuit.concat_vec_envs_v1(env, 4, base_class="stable_baselines3")
    PPO("MlpPolicy", env, n_steps=160, gamma=0.9).learn(int(sys.argv[1])).save("ppo.zip")

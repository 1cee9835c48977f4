"""Running a learner: what to train, for how long, with logs and checkpoints."""

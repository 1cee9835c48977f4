"""python -m benchmarks [NAME ...]"""

import os
import sys
import tempfile
from contextlib import chdir
from importlib import import_module

SPEEDS = ("simulation", "evaluation", "graph", "scaling", "gazebo", "hardware", "training")
OTHERS = ("policies", "site_channel", "fine_tuning", "gazebo_quality", "endurance", "agilerl")

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
if unknown := set(sys.argv[1:]) - {*SPEEDS, *OTHERS}:
    sys.exit(f"{unknown.pop()} is not one of: {', '.join(SPEEDS + OTHERS)}")
for name in sys.argv[1:] or SPEEDS:
    print(f"\n{name}", flush=True)
    module = import_module(f"benchmarks.{name}")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        module.main()

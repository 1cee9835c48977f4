"""python -m benchmarks [NAME ...]"""

import os
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

SPEEDS = ("simulation", "evaluation", "graph", "scaling", "gazebo", "hardware", "training")
NAMES = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"measure"})

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"{unknown.pop()} is not one of: {', '.join(NAMES)}")
for name in sys.argv[1:] or SPEEDS:
    print(f"\n{name}", flush=True)
    module = import_module(f"benchmarks.{name}")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        module.main()

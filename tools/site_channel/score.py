"""Score the site channel, `urban` and free space against the radio maps in a folder.

python tools/site_channel/score.py traces/florence
"""

import argparse
import tempfile
from itertools import groupby
from pathlib import Path

import numpy as np
from traces import FIELD_M, read_traces

from ag_comm_sim.channels import make_channel
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.site_file import save_site

MODELS = ("site", "urban", "free_space")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path)
    traces = read_traces(parser.parse_args().traces)

    print("The mean absolute error, and the mean error, of the capped loss beyond free space")
    with tempfile.TemporaryDirectory() as folder:
        for (town, carrier_hz), group in groupby(traces, lambda each: (each.town, each.carrier_hz)):
            maps = list(group)
            site_file = Path(folder, f"{town}.site")
            save_site(site_file, maps[0].site())
            print(f"{town}, {carrier_hz / 1e6:.0f} MHz, {len(maps)} maps")
            for model in MODELS:
                radio = {"carrier_hz": carrier_hz, "channel": {"model": model}}
                settings = {"site": str(site_file), "area": {"size_m": FIELD_M}, "radio": radio}
                channel = make_channel(Scenario.model_validate(settings))
                gains = (np.asarray(channel.gain(each.links())) for each in maps)
                errors = np.concatenate([a.error_db(b) for a, b in zip(maps, gains, strict=True)])
                print(f"  {model:<11}{np.abs(errors).mean():6.2f} dB {errors.mean():+6.2f} dB")


if __name__ == "__main__":
    main()

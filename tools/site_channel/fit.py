"""Fit the site channel's network to the radio maps in a folder, and write its weights.

python tools/site_channel/fit.py traces/fitting
"""

import argparse
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor, nn
from traces import CAP_DB, Trace, read_traces

from ag_comm_sim.channels.site import directions, reflections
from ag_comm_sim.channels.site.cells import Cells
from ag_comm_sim.channels.site.lookup import Lookup
from ag_comm_sim.channels.site.survey import Surveyor
from ag_comm_sim.channels.site.table import closed
from ag_comm_sim.site.surface import HANDSET_M

HIDDEN = (64, 64, 64, 64)
BATCH = 1024
LARGEST_WEIGHT = 511
EXACT_BELOW = 2**24  # float32 holds every whole number up to here
INPUT_MEAN, INPUT_SPREAD = 16.0, 16.0
OUTPUT_MEAN, OUTPUT_SPREAD = 60.0, 40.0


class Samples(NamedTuple):
    """Traced links [N]."""

    cell: Tensor
    turns: Tensor  # the UAV's bearing
    elevation: Tensor  # among the table's
    direct: Tensor  # the share of the power that passes the roofs
    octaves: Tensor
    loss_db: Tensor


def gather(traces: Sequence[Trace]) -> tuple[list[Tensor], Samples]:
    """The network's inputs [2, cells, bearings, inputs], plain and mirrored, and the links."""
    skylines, escaping, columns = [], [], []
    for _, group in groupby(traces, lambda trace: trace.town):
        maps = list(group)
        site = maps[0].site()
        cells, surveyor = Cells(site), Surveyor(site)
        survey = surveyor.survey(cells.viewpoints(cells.raster_cell(maps[0].user_xy)))
        rows = np.arange(len(survey.skyline))
        cell = sum(map(len, skylines)) + rows
        skylines.append(survey.skyline)
        escaping.append(survey.escaping)
        obstacles = closed(survey.obstacles)
        for trace in maps:
            links = trace.links()
            lookup = Lookup(rows[:, None, None], *links.offset, links.uav_z - HANDSET_M)
            (roofs,) = lookup.direct(obstacles, surveyor.strides, trace.carrier_hz)
            octaves = np.full(len(cell), reflections.octaves(trace.carrier_hz))
            elevation = directions.elevation_index(lookup.elevation)
            loss_db = trace.loss_db().clip(max=CAP_DB)
            columns.append([cell, lookup.turns, elevation, roofs**2, octaves, loss_db])
    views = reflections.inputs(with_mirror_images(skylines), with_mirror_images(escaping))
    joined = (np.concatenate(each, axis=None) for each in zip(*columns, strict=True))
    return (
        [torch.from_dlpack(view).unflatten(0, (2, -1)) for view in views],
        Samples(*(torch.tensor(each).float() for each in joined)),
    )


def with_mirror_images(towns: list[np.ndarray]) -> np.ndarray:
    """Values [cells, bearings, ...] of all towns, then the same with north and south swapped."""
    plain = np.concatenate(towns)
    return np.concatenate([plain, np.roll(plain[:, ::-1], 1, axis=1)])


class Network(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        widths = (inputs, *HIDDEN, directions.ELEVATIONS)
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.carrier = nn.Parameter(torch.zeros(HIDDEN[0]))

    def activations(self, views: Tensor, octaves: Tensor) -> list[Tensor]:
        """Those of each layer. The last are the table's bytes, before they are rounded."""
        first, *middle, last = self.layers
        inputs = (views.float() - INPUT_MEAN) / INPUT_SPREAD
        found = [(first(inputs) + octaves[:, None] * self.carrier).relu()]
        for layer in middle:
            found.append(layer(found[-1]).relu())
        return [*found, (last(found[-1]) * OUTPUT_SPREAD + OUTPUT_MEAN).clamp(0, 255)]


def draw(views: list[Tensor], samples: Samples, count: int) -> tuple[Tensor, Tensor, Samples]:
    """Random links, half of them mirrored: the views from the bearings on each side, and their shares."""
    chosen = torch.randint(len(samples.cell), (count,))
    batch = Samples(*(column[chosen] for column in samples))
    mirrored = torch.randint(2, (count,))
    bearing = torch.where(mirrored > 0, 1 - batch.turns, batch.turns) * directions.BEARINGS
    sides = bearing.floor() + torch.arange(2)[:, None]
    where = (mirrored, batch.cell.long(), sides.long() % directions.BEARINGS)
    seen = torch.cat([view[where] for view in views], dim=-1)
    return seen, 1 - (bearing - sides).abs(), batch


def error_db(network: Network, seen: Tensor, shares: Tensor, batch: Samples) -> Tensor:
    """The mean error of the channel's loss, interpolated as the table is."""
    codes = network.activations(seen, batch.octaves)[-1]
    heights = (1 - (batch.elevation[:, None] - torch.arange(directions.ELEVATIONS)).abs()).relu()
    code = (codes * shares[..., None] * heights).sum(dim=(0, 2))
    reflected = 10 ** ((reflections.STRONGEST_DB - reflections.STEP_DB * code) / 10)
    loss_db = -10 * torch.log10(batch.direct + reflected)
    # Past the cap the truth is unknown, but a link that is short of it must still pull back.
    loss_db = torch.where(batch.loss_db < CAP_DB, loss_db, loss_db.clamp(max=CAP_DB))
    return (loss_db - batch.loss_db).abs().mean()


def train(views: list[Tensor], samples: Samples, steps: int) -> Network:
    network = Network(sum(view.shape[-1] for view in views))
    matrices = [layer.weight for layer in network.layers[:-1]]
    others = [each for each in network.parameters() if all(each is not one for one in matrices)]
    optimisers = [torch.optim.Muon(matrices, 0.02, 0.02), torch.optim.Adam(others, 4e-3)]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1, 0, steps) for each in optimisers]
    errors = []
    for step in range(1, steps + 1):
        error = error_db(network, *draw(views, samples, BATCH))
        network.zero_grad()
        error.backward()
        for each in (*optimisers, *schedules):
            each.step()
        errors.append(error.item())
        if step % 1000 == 0:
            print(f"step {step}: {np.mean(errors[-1000:]):.2f} dB", flush=True)
    return network


@torch.no_grad()
def in_whole_numbers(network: Network, seen: Tensor, octaves: Tensor) -> dict[str, np.ndarray]:
    """Weights for `Reflections`, scaled so that each layer's activations on `seen` fill a byte."""
    units = [each.max().item() / 255 for each in network.activations(seen, octaves)[:-1]]
    arrays, scales = {}, []
    for number, layer in enumerate(network.layers):
        weight, bias = layer.weight.T.numpy(), layer.bias.numpy()
        carrier = network.carrier.numpy() if number == 0 else np.zeros_like(bias)
        if number == 0:
            weight = weight / INPUT_SPREAD
            bias = bias - INPUT_MEAN * weight.sum(axis=0)
        else:
            weight = weight * units[number - 1]
        if number == len(units):
            unit, bias = 1 / OUTPUT_SPREAD, bias + OUTPUT_MEAN / OUTPUT_SPREAD
        else:
            unit = units[number]
        step = np.abs(weight).max() / LARGEST_WEIGHT
        assert (255 * np.abs(weight).sum(axis=0) + np.abs(bias)).max() / step < EXACT_BELOW
        arrays[f"{number}.weight"] = np.ascontiguousarray(np.rint(weight / step), np.int16)
        arrays[f"{number}.bias"] = bias / step
        arrays[f"{number}.carrier"] = carrier / step
        scales.append(step / unit)
    return arrays | {"scales": np.array(scales, np.float32)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path)
    parser.add_argument("--steps", type=int, default=10_000)
    options = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    views, samples = gather(read_traces(options.traces))
    network = train(views, samples, options.steps)
    seen, _, batch = draw(views, samples, 20_000)
    weights = in_whole_numbers(network, seen, batch.octaves)
    save_file(weights, Path(reflections.__file__).with_name(reflections.WEIGHTS_FILE))


if __name__ == "__main__":
    main()

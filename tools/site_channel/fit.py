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

from ag_comm_sim.channels.site import reflections
from ag_comm_sim.channels.site.lookup import Lookup
from ag_comm_sim.channels.site.table import Table
from ag_comm_sim.site.surface import HANDSET_M

HIDDEN = (64, 64, 64, 64)
BATCH = 1024
LARGEST_WEIGHT = 511
EXACT_BELOW = 2**24  # float32 holds every whole number up to here
INPUT_MEAN, INPUT_SPREAD = 24.0, 20.0
OUTPUT_MEAN, OUTPUT_SPREAD = 60.0, 40.0


class Samples(NamedTuple):
    """Traced links [N]."""

    cell: Tensor
    turns: Tensor  # the UAV's bearing
    elevation: Tensor  # among the table's
    direct: Tensor  # the share of the power that passes the roofs
    octaves: Tensor
    loss_db: Tensor


def gather(traces: Sequence[Trace]) -> tuple[np.ndarray, Samples]:
    """The skyline of every cell that was traced, and the links."""
    skylines, columns = [], []
    for _, group in groupby(traces, lambda trace: trace.town):
        maps = list(group)
        table = Table(maps[0].site(), maps[0].carrier_hz)
        raster_cell = table.cells.raster_cell(maps[0].user_xy)
        rows = table.rows(raster_cell)[:, None, None]
        cell = sum(map(len, skylines)) + np.arange(len(rows))
        skylines.append(table.surveyor.survey(table.cells.viewpoints(raster_cell)).skyline)
        for trace in maps:
            links = trace.links()
            lookup = Lookup(table, rows, links, links.uav_z - HANDSET_M)
            columns.append(
                [
                    cell,
                    lookup.turns,
                    reflections.elevation_index(lookup.elevation),
                    lookup.direct(trace.carrier_hz)[0] ** 2,
                    np.full(len(cell), reflections.octaves(trace.carrier_hz)),
                    trace.loss_db().clip(max=CAP_DB),
                ]
            )
    joined = (np.concatenate(each, axis=None) for each in zip(*columns, strict=True))
    return np.concatenate(skylines), Samples(*(torch.tensor(each).float() for each in joined))


class Network(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        widths = (inputs, *HIDDEN, reflections.ELEVATIONS)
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


def draw(views: Tensor, samples: Samples, count: int) -> tuple[Tensor, Tensor, Samples]:
    """Random links, half of them mirrored: the views from the bearings on each side, and their shares."""
    chosen = torch.randint(len(samples.cell), (count,))
    batch = Samples(*(column[chosen] for column in samples))
    mirrored = torch.randint(2, (count,))
    bearing = torch.where(mirrored > 0, 1 - batch.turns, batch.turns) * reflections.BEARINGS
    sides = bearing.floor() + torch.arange(2)[:, None]
    seen = views[mirrored, batch.cell.long(), sides.long() % reflections.BEARINGS]
    return seen, 1 - (bearing - sides).abs(), batch


def error_db(network: Network, seen: Tensor, shares: Tensor, batch: Samples) -> Tensor:
    """The mean error of the channel's loss, interpolated as the table is."""
    codes = network.activations(seen, batch.octaves)[-1]
    heights = (1 - (batch.elevation[:, None] - torch.arange(reflections.ELEVATIONS)).abs()).relu()
    code = (codes * shares[..., None] * heights).sum(dim=(0, 2))
    reflected = 10 ** ((reflections.STRONGEST_DB - reflections.STEP_DB * code) / 10)
    loss_db = -10 * torch.log10(batch.direct + reflected)
    # Past the cap the truth is unknown, but a link that is short of it must still pull back.
    loss_db = torch.where(batch.loss_db < CAP_DB, loss_db, loss_db.clamp(max=CAP_DB))
    return (loss_db - batch.loss_db).abs().mean()


def train(views: Tensor, samples: Samples, steps: int) -> Network:
    network = Network(views.shape[-1])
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
    parser.add_argument("--steps", type=int, default=20_000)
    options = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    skylines, samples = gather(read_traces(options.traces))
    both = np.concatenate([skylines, np.roll(skylines[:, ::-1], 1, axis=1)])
    views = torch.from_numpy(reflections.turned(both)).unflatten(0, (2, -1))
    network = train(views, samples, options.steps)
    seen, _, batch = draw(views, samples, 20_000)
    weights = in_whole_numbers(network, seen, batch.octaves)
    save_file(weights, Path(reflections.__file__).with_name(reflections.WEIGHTS_FILE))


if __name__ == "__main__":
    main()

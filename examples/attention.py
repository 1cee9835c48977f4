"""Your own network: a UAV attends to the other UAVs and to the users.

ag-comm train --algo mappo --set algo.uav_actor=attention:Attention --out runs/attention
AG_COMM_PLUGINS=attention ag-comm eval --policy runs/attention
"""

from torch import Tensor, nn


class Attention(nn.Module):
    """No weight depends on `rows`, so it flies at any fleet size."""

    def __init__(self, rows: int, features: int, outputs: int, width: int = 32) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(features, width), nn.ReLU())
        self.attend = nn.MultiheadAttention(width, num_heads=2, batch_first=True)
        self.decide = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs))

    def forward(self, table: Tensor) -> Tensor:
        """[B, rows, features] to [B, outputs]. Row 0 is the UAV's own, and absent rows are zero."""
        rows = self.encode(table)
        own = rows[:, :1]
        others, _ = self.attend(own, rows, rows, need_weights=False)
        return self.decide(own + others)[:, 0]

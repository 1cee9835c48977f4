"""Results as pandas tables. Nothing else needs pandas, so it is imported only here."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame


def data_frame(rows: Sequence[Mapping[str, object]]) -> "DataFrame":
    import pandas

    return pandas.DataFrame(rows)

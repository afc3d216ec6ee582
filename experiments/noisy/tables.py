"""Result files that an interrupted experiment goes on with."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits


def fill(
    name: str, keys: Sequence[str], jobs: Iterable[tuple], run: Callable[..., dict[str, Any]]
) -> pd.DataFrame:
    """Add a row to the CSV file beside this one for each job that it lacks, and read it."""
    path = Path(__file__).with_name(name)
    done = set(pd.read_csv(path)[list(keys)].itertuples(index=False, name=None)) if path.exists() else set()
    with threadpool_limits(1):
        for job in jobs:
            if job not in done:
                row = pd.DataFrame([dict(zip(keys, job, strict=True)) | run(*job)])
                row.to_csv(path, mode="a", header=not path.exists(), index=False, float_format="%.5g")
    return pd.read_csv(path)

"""Running trials: in this process, in worker processes, as commands, or on Dask."""

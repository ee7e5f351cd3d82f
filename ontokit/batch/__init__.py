"""The commands that turn one file into another, in one process or on a Dask cluster."""

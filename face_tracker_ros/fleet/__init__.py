"""Many recordings at once, on Dask. `batch.run_batch` is the whole procedure."""

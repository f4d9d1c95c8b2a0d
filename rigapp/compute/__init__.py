"""One executor, local or on a Dask cluster, and one cache."""

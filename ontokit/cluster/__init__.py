"""Commands on a Dask cluster, from partitioned Parquet to partitioned Parquet (extra ``dask``)."""

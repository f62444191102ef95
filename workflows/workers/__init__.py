"""Where jobs run when not in this process: local processes, and Dask clusters."""

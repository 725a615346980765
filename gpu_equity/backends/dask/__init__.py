"""The Dask back end, whose workers each hold an engine. It needs the extra ``dask``."""

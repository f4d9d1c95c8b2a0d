"""How a run is stored: an append-only journal while it lasts, and HDF5 afterwards."""

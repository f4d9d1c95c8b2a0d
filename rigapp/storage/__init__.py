"""rigapp's own files: the journal and HDF5 file of a run, the rig file, and the catalogue."""

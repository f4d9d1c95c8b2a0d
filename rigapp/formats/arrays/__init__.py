"""Files of named arrays: NumPy, MATLAB, HDF5 and TDMS."""

"""The 2015 paper: functional networks from the similarity of signals."""

"""Other people's files in, and signals and networks out."""

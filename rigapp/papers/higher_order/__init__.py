"""The 2025 study of pairwise and three-body interactions, made again."""

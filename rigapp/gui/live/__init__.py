"""The pages that work with the bench while it runs."""

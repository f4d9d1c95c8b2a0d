"""Regression, model selection and error bars, shared by the methods."""

"""Notebook execution, sweeps and the command line."""

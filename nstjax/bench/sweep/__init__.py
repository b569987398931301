"""Sweeps: from a file to trials, from trials to devices, and from runs to ranks."""

"""Whole tasks, from files to files: what the command line and the Python interface both call."""

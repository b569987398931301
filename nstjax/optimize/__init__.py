"""Minimises a loss over the pixels of an image."""

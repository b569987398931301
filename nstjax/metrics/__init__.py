"""Measures of a generator, on arrays. They know of no model, file or device."""

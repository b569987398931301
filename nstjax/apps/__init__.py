"""The applications: methods built from the core's parts. Each group has its page in docs/.

A group's `__init__` and `options` are imported at start-up, so need neither JAX nor NumPy.
"""

from nstjax.apps import drawing, guided, patchwork, photo, regions, sound, translation

GROUPS = photo, regions, guided, patchwork, sound, translation, drawing
METHODS = {method.name: method for group in GROUPS for method in group.METHODS}

"""patchwork."""

from nstjax.methods.base import Method

METHODS: tuple[Method, ...] = ()

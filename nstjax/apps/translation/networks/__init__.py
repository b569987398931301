"""The generators, and their critic. Like `nstjax.modules`, they know nothing of files."""

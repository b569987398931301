"""The `nstjax` command. It imports JAX only once there is work to do."""

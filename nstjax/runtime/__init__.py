"""The machine: devices, memory and the cache."""

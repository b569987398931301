"""The same networks and losses in plain PyTorch, for the tests and the benchmark."""

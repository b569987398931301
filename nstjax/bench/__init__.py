"""The researcher's bench: one yardstick for every method, comparisons, sweeps and their reports."""

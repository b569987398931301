"""Videos, animations and numbered frames on disk. `names` alone needs no PyAV."""

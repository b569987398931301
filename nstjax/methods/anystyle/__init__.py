"""What the methods that take any style share."""

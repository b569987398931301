"""Pure array functions. Maps are [batch, height, width, channels] unless stated."""

"""Motion between frames, and what follows from it. It knows of no files and no networks."""

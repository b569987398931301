"""What the trained networks share: their model, painter, losses and the parts of a plan."""

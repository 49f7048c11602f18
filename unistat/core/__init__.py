"""What the three methods share: checked inputs, the density protocol, the solver and trials."""

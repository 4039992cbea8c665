"""Learning what holds across captures: their weights, their folds, and the price they choose."""

"""Growing a tree, a level at a time, from counts that add up across parts of the rows."""

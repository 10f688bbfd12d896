"""A described core without branches, under an outer controller that is fixed in its RTL."""

"""A model of what a run gives away through its power, and a test for it."""

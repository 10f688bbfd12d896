"""Assembly text to image and back, and the formats of memory files."""

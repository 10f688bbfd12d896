"""The Kummer accelerator on terms."""

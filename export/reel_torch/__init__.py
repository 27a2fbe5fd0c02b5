"""A run folder as a PyTorch module."""

"""Model folders: their format, the shipped ones, and running them without PyTorch."""

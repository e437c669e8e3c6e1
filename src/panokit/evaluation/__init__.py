"""Measuring models on collections of pictures."""

"""Forests, fields, deserts and shores, where the ground and the skyline are not a reliable level.

A forest has too many leaves to cast rays at, so landscapes are rasterised.
"""

"""Restyling at any size: a network looks at a small copy, and the original is relit in bands."""

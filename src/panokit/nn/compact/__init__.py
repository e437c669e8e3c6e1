"""The compact styles: a shared reader tells what each pixel is, and a small painter relights it."""

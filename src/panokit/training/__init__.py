"""Training: settings, data, one loop, a task for each kind of model, and export to a model folder."""

"""The terms of the model, written once for the PyMC declaration and the filter alike."""

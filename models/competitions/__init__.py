"""Rules, tables, seasons and markets. Nothing here imports PyMC or a sampler."""

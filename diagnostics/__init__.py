"""Verdicts, model comparison, plots and reports.

Names load on first use, so that an index page is written without importing PyMC or Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Specs, their PyMC declarations and samplers, fits, and simulators.

Names load on first use, so that making a spec or refusing bad input does not import PyMC.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

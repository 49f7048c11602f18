"""Scaled quantile residuals: scores, decoys and tests of fit (Farmer et al., 2019)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

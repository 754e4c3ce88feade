"""Exact, fast evaluation of classifiers.

>>> import fastroc
>>> fastroc.roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
0.75
"""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi. Each loads on first use, because importing Numba takes a while.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("metrics", "plot")]  # `import *` must not need Matplotlib.

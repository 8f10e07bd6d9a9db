"""Video action classification through graph convolutional networks.

dataset -> sampling -> features -> nodes -> edges -> graph -> models -> training -> experiment -> report
"""

import lazy_loader

__version__ = "0.3.0"

# The public names are listed in __init__.pyi. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

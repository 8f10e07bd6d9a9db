"""The plain form of each model. `gcn` and `baselines` import TensorFlow, so they are loaded on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["baselines", "gcn", "propagation"])

"""Arrays in, frozen results out. Arrays are samples x channels; entry [i][j] is the influence of j on i."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

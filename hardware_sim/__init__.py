"""The bench in software: circuits, potentiometers, card, meter and supply, with faults on request."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""The window. `page.py` says how a page joins it."""

import os

# pyqtgraph would otherwise take whichever Qt binding it finds first.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"

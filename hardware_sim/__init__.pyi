from .faults import Fault as Fault
from .offline import simulate as simulate
from .settings import CircuitSettings as CircuitSettings
from .settings import ConverterSettings as ConverterSettings
from .settings import Parts as Parts
from .wiring import make_wiring as make_wiring

from .circuits import CircuitSettings as CircuitSettings
from .circuits import Parts as Parts
from .converter import ConverterSettings as ConverterSettings
from .offline import simulate as simulate
from .wiring import make_wiring as make_wiring

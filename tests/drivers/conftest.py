from contextlib import ExitStack, closing

import pytest

from drivers.card_facts import CardSettings
from drivers.devices import open_devices
from hardware_sim.cabling import Cabling, Lead
from hardware_sim.card_models import MODELS
from hardware_sim.control import SimulatorControl
from hardware_sim.server import serve
from hardware_sim.settings import BenchSettings, CircuitSettings, ConverterSettings


@pytest.fixture
def connect():
    """Open the real drivers on a simulator of three circuits. Other keywords are its cabling."""
    with ExitStack() as stack:

        def opened(controls=None, *, card="USB-6363", faults=(), paced=False, asked=None, **cabling):
            cabling.setdefault("leads", tuple(Lead(k, k) for k in range(3)))
            bench = BenchSettings(
                circuits=CircuitSettings(count=3),
                converter=ConverterSettings(gain_error=0, offset_v=0, ghosting=0),
                cabling=Cabling(**cabling),
                three_body_ratio=0,
                card=card,
                supply="E3631A",
                faults=faults,
                seed=0,
                restarts=0,
                paced=paced,
            )
            address = stack.enter_context(serve(bench))
            settings = CardSettings(
                **{"terminal": "RSE", "range_v": 10, "rate_hz": 20_000, **(asked or {})},
                device=MODELS[card].input_device,
                server=address,
                inputs=tuple(lead.pin for lead in cabling["leads"]),
                real_time=paced,
            )
            opened.again = lambda: stack.enter_context(closing(open_devices(settings, controls or {})))
            return opened.again(), SimulatorControl(address)

        yield opened

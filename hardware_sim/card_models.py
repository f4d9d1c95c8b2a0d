"""The cards that can be simulated, by NI's specifications."""

from dataclasses import dataclass

from hardware_sim.settings import CardName


@dataclass(frozen=True, kw_only=True)
class CardModel:
    inputs: int
    aggregate_rate_hz: float
    """For all inputs together, or for each if they are `simultaneous`."""
    timebase_hz: float
    ranges_v: tuple[float, ...]
    output_lines: list[str]
    outputs: int
    output_rate_hz: float
    fifo_samples: int = 4095
    """Shared by all channels."""
    transfer_samples: int = 2047
    """The driver's count of samples rises by this many at a time, over all channels."""
    simultaneous: bool = False
    """Such a card has a converter for each input, and every input is differential."""
    tells_convert_rate: bool = True
    input_device: str = "Dev1"
    line_device: str = "Dev1"
    output_device: str = "Dev1"

    @property
    def modular(self) -> bool:
        return self.line_device != self.input_device

    @property
    def devices(self) -> list[str]:
        return sorted({self.input_device, self.line_device, self.output_device})


def _lines(*counts: int) -> list[str]:
    return [f"port{port}/line{line}" for port, count in enumerate(counts) for line in range(count)]


MODELS: dict[CardName, CardModel] = {
    "USB-6363": CardModel(
        inputs=32,
        aggregate_rate_hz=1e6,
        timebase_hz=100e6,
        ranges_v=(0.1, 0.2, 0.5, 1, 2, 5, 10),
        output_lines=_lines(32, 8),
        outputs=4,
        output_rate_hz=2.86e6,
    ),
    "USB-6341": CardModel(
        inputs=16,
        aggregate_rate_hz=500e3,
        timebase_hz=100e6,
        ranges_v=(0.2, 1, 5, 10),
        output_lines=_lines(8, 8),
        outputs=2,
        output_rate_hz=900e3,
    ),
    "USB-6211": CardModel(
        inputs=16,
        aggregate_rate_hz=250e3,
        timebase_hz=20e6,
        ranges_v=(0.2, 1, 5, 10),
        output_lines=_lines(0, 4),
        outputs=2,
        output_rate_hz=250e3,
    ),
    "USB-6366": CardModel(
        inputs=8,
        aggregate_rate_hz=2e6,
        timebase_hz=100e6,
        ranges_v=(1, 2, 5, 10),
        output_lines=_lines(8, 8),
        outputs=2,
        output_rate_hz=3.33e6,
        fifo_samples=64 * 2**20,
        transfer_samples=16_384,
        simultaneous=True,
        tells_convert_rate=False,
    ),
    "USB-6001": CardModel(
        inputs=8,
        aggregate_rate_hz=20e3,
        timebase_hz=80e6,
        ranges_v=(10,),
        output_lines=_lines(8, 4),
        outputs=2,
        output_rate_hz=5e3,
        fifo_samples=2047,
        transfer_samples=4096,
        tells_convert_rate=False,
    ),
    # An NI 9205, an NI 9401 and an NI 9263.
    "cDAQ-9178": CardModel(
        inputs=32,
        aggregate_rate_hz=250e3,
        timebase_hz=80e6,
        ranges_v=(0.2, 1, 5, 10),
        output_lines=_lines(8),
        outputs=4,
        output_rate_hz=100e3,
        fifo_samples=127,
        transfer_samples=4096,
        input_device="cDAQ1Mod1",
        line_device="cDAQ1Mod2",
        output_device="cDAQ1Mod3",
    ),
}

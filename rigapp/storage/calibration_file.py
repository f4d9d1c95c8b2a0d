"""The JSON file that holds a bench's tap tables."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from rigapp.errors import RigappError
from rigapp.model.calibration import Calibration
from rigapp.storage.safe_write import write_bytes

_FORMAT = TypeAdapter(Calibration)


def load_calibration(path: Path) -> Calibration:
    try:
        return _FORMAT.validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise RigappError(
            f"{path} is not a calibration ({where}: {first['msg']}). Move it away, and run rigapp calibrate."
        ) from None


def calibration_of(path: Path | None, *, simulated: bool) -> Calibration | None:
    """The tables at `path` for a bench that is `simulated` or not. None if there is no such file."""
    if path is None or not path.exists():
        return None
    calibration = load_calibration(path)
    if calibration.simulated != simulated:
        made, used = ("real", "simulated") if simulated else ("simulated", "real")
        raise RigappError(f"{path} calibrates a {made} bench, but this one is {used}. Move the file away.")
    return calibration


def save_calibration(calibration: Calibration, path: Path) -> None:
    write_bytes(path, _FORMAT.dump_json(calibration, indent=1), replace=True)

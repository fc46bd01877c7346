"""The choice of device, which the commands pass to the model and to child processes in the environment."""

import os
from typing import Annotated, Literal

from typer import Option

DEVICE_VARIABLE = "GEOVEC_DEVICE"
DeviceChoice = Literal["auto", "cpu", "gpu"]


def _choose(choice: str) -> str:
    if choice != os.environ.get(DEVICE_VARIABLE, "auto"):
        os.environ[DEVICE_VARIABLE] = choice
    return choice


DeviceOption = Annotated[
    DeviceChoice,
    Option(envvar=DEVICE_VARIABLE, callback=_choose, help="Where the model runs. auto takes a GPU if one can run it."),
]

"""The device, precision and memory settings that this computer runs fastest."""

import ctypes
import logging
import os
import platform
from functools import cache
from typing import get_args

import torch

from geovec.device_option import DEVICE_VARIABLE, DeviceChoice
from geovec.errors import GeoVecError

logger = logging.getLogger(__name__)

MIB = 2**20
MIN_FREE_GPU_MIB = 1500  # The default backbone takes 1,000 in fp32, before any picture.
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3


def best_device() -> torch.device:
    """The GPU if there is one and it can run, unless GEOVEC_DEVICE says "cpu". "gpu" allows no fall back."""
    choice = os.environ.get(DEVICE_VARIABLE) or "auto"
    if choice not in get_args(DeviceChoice):
        raise GeoVecError(f"{DEVICE_VARIABLE} cannot be '{choice}'; set it to auto, cpu or gpu.")
    gpu = None if choice == "cpu" else torch.accelerator.current_accelerator(check_available=True)
    fault = _gpu_fault(gpu) if gpu else "PyTorch finds none"
    if fault and choice == "gpu":
        raise GeoVecError(f"The GPU cannot run the model ({fault}); set the device to auto or cpu.", "no_gpu")
    return gpu if gpu and not fault else torch.device("cpu")


@cache
def _gpu_fault(gpu: torch.device) -> str | None:
    """A GPU counts as available even if this build has no kernels for it, so only a trial shows that it works."""
    try:
        trial = torch.ones(8, 8, device=gpu)
        (trial @ trial).softmax(dim=0).sum().item()
        if gpu.type == "cuda" and (free := torch.cuda.mem_get_info(gpu)[0] // MIB) < MIN_FREE_GPU_MIB:
            raise RuntimeError(f"only {free} MB of its memory is free")
    except RuntimeError as error:
        fault = str(error).strip().partition("\n")[0]
        logger.warning("The GPU is not used: %s", fault)
        return fault
    return None


def best_dtype(device: torch.device) -> torch.dtype:
    """For the backbone; our own modules stay in fp32. Without its own instructions, bf16 is many times slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        native = device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def reuse_freed_memory() -> None:
    """glibc gives each layer's activations back to the system, and the next layer faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        for setting, size in ((M_TRIM_THRESHOLD, 128), (M_TOP_PAD, 64), (M_MMAP_THRESHOLD, 32)):
            ctypes.CDLL(None).mallopt(setting, size * MIB)

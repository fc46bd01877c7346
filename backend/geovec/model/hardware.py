"""The device, precision and memory settings that this computer runs fastest."""

import ctypes
import platform

import torch

MIB = 2**20
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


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

"""Where a network runs, and in what precision."""

import platform
import re
from typing import TYPE_CHECKING

from ml.errors import InputError

if TYPE_CHECKING:
    import torch


def check_device(name: str | None) -> None:
    """Refuse a device that is not there. Torch is imported only to look for a named GPU."""
    if name in (None, "cpu"):
        return
    named = re.fullmatch(r"cuda(?::(\d+))?", str(name))
    if not named:
        raise InputError(f"{name!r} is not a device: use cpu, cuda or cuda:N")
    import torch

    if int(named[1] or 0) >= (count := torch.cuda.device_count()):
        raise InputError(f"device {name} is not there: this machine has {count} usable GPUs")


def choose_device(name: str | None = None) -> "torch.device":
    """The device of that name, or else a GPU if there is one."""
    import torch

    check_device(name)
    torch.backends.cudnn.deterministic = True
    torch.backends.cudnn.allow_tf32 = False  # with it, a GPU answers otherwise than a CPU
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


def fast_dtype(device: "torch.device") -> "torch.dtype | None":
    """The half precision that this device computes natively. Emulating one is slower than none."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    abilities = torch.cpu.get_capabilities()
    return torch.bfloat16 if abilities.get("avx512_bf16") or abilities.get("amx_bf16") else None


def describe_hardware(device: "torch.device") -> str:
    import torch

    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    threads = torch.get_num_threads()
    return f"{name}, {threads} {'thread' if threads == 1 else 'threads'}"

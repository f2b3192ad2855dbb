"""The paper's generator and discriminators, at their full widths.

GLCRC follows the paper's text: one chain of eight dilated layers. The authors' release averages
two such chains. Images have one channel, since a mask has no colour.
"""

import torch
from torch import Tensor, nn

DILATIONS = {"glcic": (2, 4, 8, 16), "glcrc": tuple(range(2, 10)), "glcrc-l": tuple(range(2, 10))}


def _conv(ins: int, outs: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> nn.Module:
    padding = dilation * (kernel // 2)
    layer = nn.Conv2d(ins, outs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outs), nn.ReLU())


def _up(ins: int, outs: int) -> nn.Module:
    layer = nn.ConvTranspose2d(ins, outs, 4, 2, 1, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outs), nn.ReLU())


class Generator(nn.Module):
    def __init__(self, dilations: tuple[int, ...]) -> None:
        super().__init__()
        last = nn.Conv2d(32, 1, 3, padding=1)
        nn.init.constant_(last.bias, -2.0)  # type: ignore[arg-type]  # most pixels are not road
        self.layers = nn.Sequential(
            _conv(2, 64, kernel=5),
            _conv(64, 128, stride=2),
            _conv(128, 128),
            _conv(128, 256, stride=2),
            _conv(256, 256),
            _conv(256, 256),
            *(_conv(256, 256, dilation=dilation) for dilation in dilations),
            _conv(256, 256),
            _conv(256, 256),
            _up(256, 128),
            _conv(128, 128),
            _up(128, 64),
            _conv(64, 32),
            last,
        ).to(memory_format=torch.channels_last)

    def forward(self, roads: Tensor, hole: Tensor) -> Tensor:
        """The whole tiles redrawn from what lies outside their holes. Sides are multiples of 4."""
        seen = torch.cat([roads * (1 - hole), hole], dim=1)
        return self.layers(seen.contiguous(memory_format=torch.channels_last)).float().sigmoid()


def _context(side: int, channels: tuple[int, ...]) -> nn.Module:
    layers = []
    for ins, outs in zip((1, *channels), channels, strict=False):
        layers.append(_conv(ins, outs, kernel=5, stride=2))
        side = (side + 1) // 2
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(channels[-1] * side**2, 1024), nn.ReLU())


class Discriminator(nn.Module):
    """Judges a whole tile, and the patch of half its side round the hole at its centre."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.whole = _context(side, (64, 128, 256, 512, 512, 512))
        self.local = _context(side // 2, (64, 128, 256, 512, 512))
        self.verdict = nn.Linear(2048, 1)
        self.to(memory_format=torch.channels_last)

    def forward(self, tiles: Tensor) -> Tensor:
        """The logit that each tile is real."""
        quarter = tiles.shape[-1] // 4
        patches = tiles[..., quarter:-quarter, quarter:-quarter]
        return self.verdict(torch.cat([self.whole(tiles), self.local(patches)], dim=1)).float()

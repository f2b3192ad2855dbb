"""The losses of GLCIC (MSE and BCE) and of GLCRC+L (perceptual and RaLSGAN)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.runtime.backbones import VGG16, load_pretrained

_TAPS = (3, 8, 15)
"""relu1_2, relu2_2 and relu3_3 in VGG16's features."""
_FEATURE_WEIGHT = 0.005


def bce_gan(wanted: Tensor, unwanted: Tensor) -> Tensor:
    """Low when the first logits say real and the second fake. A generator swaps the two."""
    return (functional.softplus(-wanted).mean() + functional.softplus(unwanted).mean()) / 2


def ralsgan(wanted: Tensor, unwanted: Tensor) -> Tensor:
    """Relativistic average least squares: each side is judged against the other's mean."""
    above, below = wanted - unwanted.mean(), unwanted - wanted.mean()
    return ((above - 1).square().mean() + (below + 1).square().mean()) / 2


class Perceptual(nn.Module):
    """The squared distance between two images' features in VGG16, pretrained on ImageNet.

    The pixels' own distance is added. Without it, a new generator settles on drawing nothing.
    """

    def __init__(self) -> None:
        from torchvision.models.vgg import cfgs, make_layers

        super().__init__()
        self.features = make_layers(cfgs["D"])[: _TAPS[-1] + 1].requires_grad_(False)
        load_pretrained(self, VGG16)
        self.to(memory_format=torch.channels_last)

    def forward(self, drawn: Tensor, truth: Tensor) -> Tensor:
        pairs = zip(self._taps(drawn), self._taps(truth), strict=True)
        features = torch.stack([functional.mse_loss(*pair) for pair in pairs]).mean()
        return _FEATURE_WEIGHT * features + functional.mse_loss(drawn, truth)

    def _taps(self, grey: Tensor) -> list[Tensor]:
        mean, spread = grey.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        image, taps = (grey - mean[:, None, None]) / spread[:, None, None], []
        for index, layer in enumerate(self.features):
            image = layer(image)
            if index in _TAPS:
                taps.append(image)
        return taps

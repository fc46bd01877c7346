"""The picture reader, which the paper lacks: a small convolutional net that finds markers and colours on the map.

The backbone's picture tokens are 64 px wide, and a lot is often narrower. This net works in cells of 4 px, and what it
sees in each parcel's footprint enters Z through the skip.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from geovec.geometry.scene import IMAGE_SIZE
from geovec.model.layers import mlp

COLOURS = (
    *("red", "orange", "yellow", "green", "turquoise", "blue", "purple"),
    *("pink", "brown", "beige", "grey", "black", "white"),
)
# A parcel's looks: whether it holds a marker, then a marker of each colour, and then whether it is filled with each.
ANY_MARKER, COLOURED_MARKERS, FILLS = 0, 1, 1 + len(COLOURS)
LOOKS = FILLS + len(COLOURS)
CELL = 4  # px
CELLS = IMAGE_SIZE // CELL
WIDTH, COARSE_WIDTH = 32, 48
# The logit of a marker's centre in a cell, before any training: few cells hold one.
MARKER_PRIOR = -6.0
# Steps from a marker's cell to those that show its colour. A pin's colour is above the place that it marks.
AROUND = (0, -1, 1, CELLS, -CELLS, -2 * CELLS, -4 * CELLS)
# A peak that is fainter than this is no marker, and is not looked at again.
FAINTEST = 1e-3


class PictureReader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(6, WIDTH // 2, 4, 2), _layer(WIDTH // 2, WIDTH, 4, 2))
        self.coarse = nn.Sequential(
            _layer(WIDTH, COARSE_WIDTH, 4, 2),
            _layer(COARSE_WIDTH, COARSE_WIDTH),
            _layer(COARSE_WIDTH, COARSE_WIDTH),
            nn.Conv2d(COARSE_WIDTH, 4 * WIDTH, 1),
            nn.PixelShuffle(2),
        )
        self.shapes = _layer(WIDTH, WIDTH)
        self.tint = nn.Sequential(_layer(6, WIDTH, 1), _layer(WIDTH, WIDTH, 1))
        self.head = nn.Linear(2 * WIDTH, LOOKS)
        self.closer_look = mlp(2 * WIDTH * len(AROUND), 4 * WIDTH, len(COLOURS))

    def forward(self, pixels: Tensor) -> Tensor:
        """[3, 512, 512] from -1 to 1, to the activations [cells, 2 WIDTH], row by row from the north-west."""
        # A marker's shape is the same in any colour, so the net is also shown where the colour changes.
        steps = torch.stack([(pixels - pixels.roll(1, axis)).abs().amax(0) for axis in (1, 2)])
        saturation = pixels.amax(0, keepdim=True) - pixels.amin(0, keepdim=True)
        shown = torch.cat([pixels / 2, 2 * (2.5 * steps).tanh(), saturation / 2])
        fine = self.fine(shown[None].contiguous(memory_format=torch.channels_last))
        mean = F.avg_pool2d(pixels[None], CELL)
        # Pale fills differ from grey by little, so the differences between the channels come in magnified.
        tint = self.tint(torch.cat([mean, torch.asinh(6 * (mean - mean.roll(1, 1)))], 1))
        return torch.cat([self.shapes(fine + self.coarse(fine)), tint], 1)[0].flatten(1).T

    def read_cells(self, activations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits for each cell: of a marker's centre [cells], of its colour, and of the fill's [cells, colours]."""
        centre, marker, fill = self.head(activations).split([1, len(COLOURS), len(COLOURS)], -1)
        return centre[:, 0] + MARKER_PRIOR, marker, fill

    def read_marker_colours(self, activations: Tensor, cells: Tensor) -> Tensor:
        """Logits for the markers in these cells, [cells, colours]: `read_cells`' own, put right by a closer look."""
        around = activations[(cells[:, None] + cells.new_tensor(AROUND)).clamp(0, CELLS**2 - 1)]
        return self.read_cells(around[:, 0])[1] + self.closer_look(around.flatten(1))

    def read_parcels(self, activations: Tensor, footprints: Tensor) -> Tensor:
        """Each parcel's looks, from 0 to 1: [parcels, LOOKS]. `footprints` is [parcels, cells]."""
        centre, _, fill = self.read_cells(activations)
        chance = centre.sigmoid().view(1, CELLS, CELLS)
        # A marker counts once, at its peak, so that one beside a boundary does not spill into the next parcel.
        peaks = ((chance == F.max_pool2d(chance, 3, 1, 1)) & (chance > FAINTEST)).flatten().nonzero()[:, 0]
        found = (1.5 * F.avg_pool2d(chance, 3, 1, 1, divisor_override=1)).square().tanh().view(-1, 1)[peaks]
        markers = torch.cat([found, found * self.read_marker_colours(activations, peaks).softmax(-1)], -1)
        held = F.pad(footprints[:, peaks, None] * markers, (0, 0, 0, 1)).amax(1)
        return torch.cat([held, footprints.any(1, keepdim=True) * pool_fills(fill, footprints).softmax(-1)], -1)


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2)
    nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolution, nn.LeakyReLU(0.1, inplace=True))


def pool_fills(fill: Tensor, footprints: Tensor) -> Tensor:
    return footprints.to(fill.dtype) @ fill / footprints.sum(1, keepdim=True).clamp(min=1)

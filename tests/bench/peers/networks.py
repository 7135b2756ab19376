"""conv2d beside cuDNN, on the distinct convolutions of ResNet-50 and MobileNetV2 at 224x224.

cuDNN searches for its own algorithm, gets the quicker of NCHW and NHWC, and is spared bias and
activation."""

from statistics import geometric_mean
from typing import NamedTuple

import torch
from figures import Figure

# kerf's settings, the element type, the largest error as a share of the outputs' spread, and the
# target and aim.
PRECISIONS = {
    "f32": ({}, torch.float32, 1e-3, (2, 3)),
    "TF32": ({"TF32": 1}, torch.float32, 1e-2, (1.2, 1.5)),
    "f16": ({"TYPE": "f16"}, torch.float16, 1e-2, (1, 1.3)),
}


class Layer(NamedTuple):
    side: int
    channels: int
    filters: int
    size: int
    stride: int = 1
    groups: int = 1

    def settings(self, batch):
        shape = {"width": self.side, "height": self.side, "channels": self.channels}
        shape |= {"filters": self.filters, "KERNEL_SIZE": self.size, "STRIDE": self.stride}
        return shape | {"GROUPS": self.groups, "BATCH": batch}

    def __str__(self):
        kind = " depthwise" if self.groups > 1 else ""
        return f"{self.side} {self.channels}->{self.filters} {self.size}/{self.stride}{kind}"


def resnet50():
    yield Layer(224, 3, 64, 7, 2)
    side, channels = 56, 64
    for width, stride in [(64, 1), (128, 2), (256, 2), (512, 2)]:
        yield Layer(side, channels, 4 * width, 1, stride)
        yield Layer(side, channels, width, 1)
        yield Layer(side, width, width, 3, stride)
        side, channels = side // stride, 4 * width
        yield from [Layer(side, width, channels, 1), Layer(side, channels, width, 1)]
        yield Layer(side, width, width, 3)


def mobilenet_v2():
    yield from [Layer(224, 3, 32, 3, 2), Layer(112, 32, 32, 3, 1, 32), Layer(112, 32, 16, 1)]
    side, channels = 112, 16
    stages = [(24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for filters, count, first_stride in stages:
        for stride in [first_stride] + [1] * (count - 1):
            wide = 6 * channels
            yield from [Layer(side, channels, wide, 1), Layer(side, wide, wide, 3, stride, wide)]
            side, channels = side // stride, filters
            yield Layer(side, wide, filters, 1)
    yield Layer(7, 320, 1280, 1)


def time_layer(bench, layer, batch, precision):
    """kerf's time and cuDNN's."""
    settings, dtype, error, _ = PRECISIONS[precision]
    images = torch.rand(batch, layer.channels, layer.side, layer.side, device="cuda").to(dtype)
    shape = (layer.filters, layer.channels // layer.groups, layer.size, layer.size)
    weights, bias = (
        (torch.rand(own, device="cuda") * 2 - 1).to(dtype) for own in (shape, shape[:1])
    )
    geometry = (layer.stride, layer.size // 2, 1, layer.groups)
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = False, False
    expected = torch.conv2d(images.float(), weights.float(), bias.float(), *geometry)
    output = torch.empty_like(expected, dtype=dtype, memory_format=torch.contiguous_format)
    plan = bench.plan("conv2d", layer.settings(batch) | settings | {"slope": 1})
    ms = bench.device_ms(plan.run, images, weights, bias, output)
    torch.testing.assert_close(output.float(), expected, rtol=0, atol=error * expected.std().item())
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, precision == "TF32"
    layouts = [
        [own.contiguous(memory_format=layout) for own in (images, weights)]
        for layout in (torch.contiguous_format, torch.channels_last)
    ]
    return ms, min(bench.device_ms(torch.conv2d, *own, None, *geometry) for own in layouts)


def compare(bench, layers, batch, precision):
    settings, _, _, faster = PRECISIONS[precision]
    lines = [
        "conv2d" + "".join(f" --set {name}={value}" for name, value in own.items())
        for own in (layer.settings(batch) | settings for layer in layers)
    ]
    (bench.folder / "layers.manifest").write_text("\n".join(lines))
    bench.tune(f"--manifest={bench.folder}/layers.manifest", bench.options.suite_seconds)
    name, peer = f"batch {batch}, {precision}", f"cuDNN {precision}"
    rows = []
    for layer in layers:
        ms, peer_ms = time_layer(bench, layer, batch, precision)
        rows.append(Figure(f"{name}: {layer}", ms, peer, peer_ms))
    yield from rows if bench.options.layers else [min(rows, key=lambda own: own.peer_ms / own.ms)]
    ms, peer_ms = (
        geometric_mean(own.ms for own in rows),
        geometric_mean(own.peer_ms for own in rows),
    )
    yield Figure(
        f"{name}: mean of {len(rows)}", ms, peer, peer_ms, faster if batch == 1 else (None, None)
    )


def networks(bench):
    layers = list(dict.fromkeys([*resnet50(), *mobilenet_v2()]))[:: bench.options.every]
    for batch in bench.options.batches:
        for precision in PRECISIONS:
            yield from compare(bench, layers, batch, precision)

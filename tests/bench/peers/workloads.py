"""One generator for each workload: it tunes, times the winner and its peers, and yields rows.
Where a peer computes the same thing, the two results must agree."""

import ctypes as c
import json
from pathlib import Path

import cv2
import torch
from figures import Figure, Retiming
from frames import rgb, wide
from networks import networks

SPACES = Path(__file__).resolve().parents[3] / "spaces"
UHD, UHD_ODD, UHD_8K = (3840, 2160), (3839, 2160), (7680, 4320)


def tuned_on_photograph(bench, space, size, seconds, end_to_end=False):
    """The winner's plan, and the pixels as `kerf tune --image` gives them to that space."""
    grey = space == "gaussian"
    photograph = cv2.imread(str(bench.options.image), cv2.IMREAD_GRAYSCALE if grey else 1)
    if photograph is None:
        raise RuntimeError(f"cannot read the image {bench.options.image}")
    pixels = cv2.resize(photograph, size, interpolation=cv2.INTER_CUBIC)
    path = bench.folder / ("photograph.pgm" if grey else "photograph.ppm")
    cv2.imwrite(str(path), pixels)
    objective = "end-to-end" if end_to_end else "kernel"
    bench.tune(space, seconds, "--image", path, "--objective", objective)
    plan = bench.plan(space, {"width": size[0], "height": size[1]}, end_to_end)
    pixels = torch.from_numpy(pixels)
    return plan, pixels / 255 if grey else pixels.flip(2)


def time_filter(bench, space, size, seconds):
    plan, pixels = tuned_on_photograph(bench, space, size, seconds)
    src = pixels.cuda()
    dst = torch.empty_like(src)
    ms = bench.device_ms(plan.run, src, dst)
    return Retiming(f"{space} {size[0]}x{size[1]}", ms, plan.stored_ms), src, dst


def odd_width(bench, space, even):
    odd, _, _ = time_filter(bench, space, UHD_ODD, bench.options.odd_seconds)
    yield odd
    same_pixels_ms = even.ms * UHD_ODD[0] / UHD[0]
    yield Figure(odd.name, odd.ms, "even width", same_pixels_ms, within=(1.25, None))


def gaussian_at(bench, size, within, faster):
    radius = 8
    kerf, src, dst = time_filter(bench, "gaussian", size, bench.options.seconds)
    yield kerf
    yield Figure(kerf.name, kerf.ms, "device copy", bench.copy_ms(src), within=within)
    taps = torch.from_numpy(cv2.getGaussianKernel(2 * radius + 1, radius)).float().cuda()
    between, npp = torch.empty_like(src), torch.empty_like(src)
    npp_ms = bench.device_ms(bench.peer, "npp", "gaussian", src, between, npp, *size, taps, radius)
    inside = (slice(radius, -radius),) * 2
    torch.testing.assert_close(dst[inside], npp[inside], rtol=0, atol=1e-4)
    yield Figure(kerf.name, kerf.ms, "NPP row + column", npp_ms, faster=faster)
    return kerf


def gaussian(bench):
    even = yield from gaussian_at(bench, UHD, within=(1.35, 1.1), faster=(5, None))
    yield from gaussian_at(bench, UHD_8K, within=(1.2, 1.1), faster=(None, None))
    yield from odd_width(bench, "gaussian", even)


def bilateral_end_to_end(bench):
    plan, pixels = tuned_on_photograph(bench, "bilateral", UHD, bench.options.seconds, True)
    src, dst = pixels.pin_memory(), torch.empty_like(pixels).pin_memory()
    name, ms = "bilateral host to host", bench.host_ms(plan.run_host, src, dst)
    yield Retiming(name, ms, plan.stored_ms)
    copies = [(torch.cuda.Stream(), src.cuda(), src), (torch.cuda.Stream(), dst, dst.cuda())]

    def both_ways():
        for stream, to, source in copies:
            torch.cuda.set_stream(stream)
            to.copy_(source, non_blocking=True)
        torch.cuda.set_stream(torch.cuda.default_stream())
        for stream, _, _ in copies:
            stream.synchronize()

    yield Figure(name, ms, "upload | download", bench.host_ms(both_ways), within=(1.35, 1.15))


def bilateral(bench):
    kerf, src, dst = time_filter(bench, "bilateral", UHD, bench.options.seconds)
    yield kerf
    yield from bilateral_end_to_end(bench)
    yield from odd_width(bench, "bilateral", kerf)
    npp_ms = bench.device_ms(bench.peer, "npp", "bilateral", src, dst, *UHD, 5, 3.0, 30.0)
    yield Figure(kerf.name, kerf.ms, "NPP", npp_ms, faster=(7.5, 10))


def sum_squares(bench):
    for power, faster in {20: (1.2, None), 24: (None, 1), 28: (1 / 1.02, 1)}.items():
        n, name = 2**power, f"sum_squares 2^{power}"
        bench.tune("sum_squares", bench.options.seconds, "--size", str(n))
        plan = bench.plan("sum_squares", {"n": n})
        values = torch.randint(10, (n,), dtype=torch.int32, device="cuda")
        total, cub = (torch.zeros(1, dtype=torch.int64, device="cuda") for _ in range(2))
        ms = bench.device_ms(plan.run, values, total)
        yield Retiming(name, ms, plan.stored_ms)
        scratch_bytes = c.c_size_t()
        args = c.byref(scratch_bytes), values, n, cub
        bench.peer("cub", "sum_squares", None, *args)
        scratch = torch.empty(scratch_bytes.value, dtype=torch.uint8, device="cuda")
        cub_ms = bench.device_ms(bench.peer, "cub", "sum_squares", scratch, *args)
        torch.testing.assert_close(total, cub)
        yield Figure(name, ms, "CUB", cub_ms, faster=faster)


def broadcast_sub(bench):
    rows, cols, name = 30000, 8000, "broadcast_sub 30000x8000"
    bench.tune("broadcast_sub", bench.options.seconds, "--size", f"{rows}x{cols}")
    plan = bench.plan("broadcast_sub", {"rows": rows, "cols": cols})
    mat = torch.rand(cols, rows, dtype=torch.float64, device="cuda")
    vec = torch.randint(1, 101, (rows,), dtype=torch.int32, device="cuda")
    ms = bench.device_ms(plan.run, mat, vec)
    yield Retiming(name, ms, plan.stored_ms)
    yield Figure(name, ms, "device copy", bench.copy_ms(mat), within=(1.03, None))


def time_layer(bench, layer):
    """kerf's retiming, then cuDNN's times in f32 and TF32. cuDNN is spared bias and activation."""
    size = layer["set"]
    side, filters = size["KERNEL_SIZE"], size["filters"]
    image = torch.rand(1, size["channels"], size["height"], size["width"], device="cuda")
    weights = torch.rand(filters, size["channels"], side, side, device="cuda") * 2 - 1
    bias = torch.rand(filters, device="cuda") * 2 - 1
    args = image, weights, None, size["STRIDE"], side // 2
    cudnn_ms = {}
    torch.backends.cudnn.benchmark = True
    for tf32 in (True, False):
        torch.backends.cudnn.allow_tf32 = tf32
        cudnn_ms[tf32] = bench.device_ms(torch.conv2d, *args)
    sums = torch.conv2d(*args)
    expected = torch.nn.functional.leaky_relu(sums + bias[:, None, None], size.get("slope", 0.1))
    plan, output = bench.plan("conv2d", size), torch.empty_like(expected)
    ms = bench.device_ms(plan.run, image, weights, bias, output)
    torch.testing.assert_close(output, expected, rtol=0, atol=1e-3 * expected.std().item())
    return Retiming(f"conv2d {layer['name']}", ms, plan.stored_ms), cudnn_ms[False], cudnn_ms[True]


def conv2d(bench):
    bench.tune("conv2d", bench.options.suite_seconds, "--suite", "yolov4-tiny")
    total = total_f32 = total_tf32 = 0
    for layer in json.loads((SPACES / "conv2d.json").read_text())["suites"]["yolov4-tiny"]:
        kerf, f32_ms, tf32_ms = time_layer(bench, layer)
        yield kerf
        if bench.options.layers:
            yield Figure(kerf.name, kerf.ms, "cuDNN f32", f32_ms)
        weight = layer.get("weight", 1)
        total += weight * kerf.ms
        total_f32 += weight * f32_ms
        total_tf32 += weight * tf32_ms
    yield Figure("conv2d yolov4-tiny", total, "cuDNN f32", total_f32, faster=(1.5, None))
    yield Figure("conv2d yolov4-tiny", total, "cuDNN TF32", total_tf32, faster=(None, 1))


WORKLOADS = {
    f.__name__: f
    for f in (gaussian, rgb, wide, bilateral, sum_squares, broadcast_sub, conv2d, networks)
}

"""gaussian on 8-bit colour frames, on pitched ones, and at large radii."""

import cv2
import torch
from figures import Figure

WIDTH, HEIGHT = UHD = 3840, 2160


def tuned(bench, settings):
    settings = {"width": WIDTH, "height": HEIGHT, **settings}
    words = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
    bench.tune("gaussian", bench.options.seconds, *words)
    return settings


def npp_ms(bench, src, dst, radius):
    """The quicker of NPP's two ways. Each rounds between its passes, so it may be 2 off."""
    taps = torch.from_numpy(cv2.getGaussianKernel(2 * radius + 1, radius)).float().cuda()
    whole, between, npp = (taps * 4096).round().int(), torch.empty_like(src), torch.empty_like(src)
    ways = [
        ("gaussian_rgb", src, npp, *UHD, taps, radius),
        ("gaussian_rgb_in_two_passes", src, between, npp, *UHD, whole, int(whole.sum()), radius),
    ]
    times, inside = [], (slice(radius, -radius),) * 2
    for way in ways:
        times.append(bench.device_ms(bench.peer, "npp", *way))
        torch.testing.assert_close(dst[inside].int(), npp[inside].int(), rtol=0, atol=2)
    return min(times)


def rgb(bench):
    src = torch.randint(256, (HEIGHT, WIDTH, 3), dtype=torch.uint8, device="cuda")
    dst, pitch = torch.empty_like(src), 3 * WIDTH + 256  # as cudaMallocPitch() rounds it
    padded = torch.zeros(2, HEIGHT, pitch, dtype=torch.uint8, device="cuda")
    padded[0, :, : 3 * WIDTH] = src.flatten(1)
    for radius in (2, 8):
        settings = tuned(bench, {"TYPE": "u8", "CHANNELS": 3, "RADIUS": radius})
        name = f"gaussian 4K RGB, radius {radius}"
        ms = bench.device_ms(bench.plan("gaussian", settings).run, src, dst)
        yield Figure(name, ms, "device copy", bench.copy_ms(src), within=(None, 1.3))
        plan = bench.plan("gaussian", settings | {"src_pitch": pitch, "dst_pitch": pitch})
        pitched_ms = bench.device_ms(plan.run, *padded)
        assert torch.equal(padded[1, :, : 3 * WIDTH], dst.flatten(1))
        yield Figure(f"{name}, pitched", pitched_ms, "dense", ms, within=(1.05, 1))
        yield Figure(name, ms, "NPP", npp_ms(bench, src, dst, radius), faster=(5, None))


def wide(bench):
    src = torch.rand(HEIGHT, WIDTH, device="cuda")
    for radius, within in {16: (1.7, 1.4), 32: (3, 2.4)}.items():
        plan = bench.plan("gaussian", tuned(bench, {"RADIUS": radius}))
        ms = bench.device_ms(plan.run, src, torch.empty_like(src))
        yield Figure(
            f"gaussian 4K, radius {radius}", ms, "device copy", bench.copy_ms(src), within=within
        )

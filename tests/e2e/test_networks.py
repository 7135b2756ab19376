"""--suite with Darknet files, and with the ONNX project's models beside its own shape inference."""

import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from applications import run
from harness import BUILD
from onnx import helper, numpy_helper, shape_inference
from onnx.reference import ReferenceEvaluator

MODELS = Path(onnx.__file__).parent / "backend/test/data/light"

DARKNET = """\
[net]
batch=64  # for training
width=32
height=24
channels=3

[convolutional]
filters=8
size=3
stride=2
pad=1

[route]
layers=-1
groups=2
group_id=1

[convolutional]
filters=4
size=3
pad=1

[convolutional]
filters = 4
size = 3
pad = 1

[route]
layers = -1, 0

[maxpool]
size=2
stride=2

[convolutional]
filters=12
groups=12
size=3
dilation=2
pad=1

[upsample]
stride=2

[convolutional]
filters=2
size=13

[yolo]
anchors = 10,14,  23,27
"""


def layers_of(path, *size):
    """(width, height, channels, filters, KERNEL_SIZE, STRIDE, GROUPS) and how often each occurs."""
    lines = run(BUILD / "list_layers", path, *map(str, size)).splitlines()
    rows = [tuple(map(int, line.split())) for line in lines]
    layers = Counter()
    for *layer, count in rows:
        layers[tuple(layer)] += count
    return layers


def layers_by_onnx(model):
    graph = shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {own.name: list(own.dims) for own in graph.initializer}
    for own in [*graph.input, *graph.value_info]:
        shapes[own.name] = [axis.dim_value for axis in own.type.tensor_type.shape.dim]
    layers = Counter()
    for node in graph.node:
        given = {own.name: helper.get_attribute_value(own) for own in node.attribute}
        if node.op_type == "Conv":
            (_, channels, height, width), (filters, _, rows, side) = map(shapes.get, node.input[:2])
            shape = (side, given.get("strides", [1])[0], given.get("group", 1))
            layers[(width, height, channels, filters, *shape)] += rows == side
    return +layers


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.onnx")), ids=lambda path: path.stem)
def test_public_models(path):
    assert layers_of(path) == layers_by_onnx(onnx.load(path))


def small_model(height, width):
    """With the shape arithmetic that exporters write."""
    node = helper.make_node
    constants = {"w": np.zeros((8, 3, 3, 3), "f"), "v": np.zeros((8, 4, 1, 1), "f")}
    constants |= {"wide": np.zeros((8, 8, 1, 7), "f"), "last": np.zeros((2, 8, 1, 1), "f")}
    constants |= {"zero": np.int64([0]), "two": np.int64([2]), "four": np.int64([4])}
    nodes = [
        node("Conv", ["x", "w"], ["a"], strides=[2, 2], auto_pad="SAME_UPPER"),
        node("MaxPool", ["a"], ["b"], kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1),
        node("Split", ["b"], ["c", "unused"], axis=1),
        node("Shape", ["c"], ["own"]),
        node("Slice", ["own", "zero", "two"], ["front"]),
        node("Slice", ["own", "two", "four"], ["plane"]),
        node("Mul", ["plane", "two"], ["doubled"]),
        node("Concat", ["front", "doubled"], ["sizes"], axis=0),
        node("Resize", ["c", "", "", "sizes"], ["d"]),
        node("Conv", ["d", "v"], ["e"]),
        node("Conv", ["e", "wide"], ["f"], name="wide\x1b[2J", pads=[0, 3, 0, 3]),
        node("Mystery", ["f"], ["g"], domain="mine"),
        node("Conv", ["g", "last"], ["y"]),
    ]
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", 3, height, width])
    weights = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    return helper.make_model(helper.make_graph(nodes, "small", [x], [], weights))


def test_sizes_that_a_model_leaves_open_or_computes(kerf):
    onnx.save(small_model("height", "width"), kerf.folder / "model")
    said = kerf("tune", "conv2d", "--suite", "model", status=2).stderr
    assert "--set width=N and --set height=N" in said
    size = ["--set", "width=40", "--set", "height=24"]
    done = kerf("tune", "conv2d", "--suite", "model", *size, "--set", "BATCH=2", "--trials", 1)
    assert "1 Conv (wide?[2J), since conv2d's filters are square" in done.stderr
    assert "after a Mystery" in done.stderr
    same = {"KERNEL_SIZE": 3, "STRIDE": 2, "PADDING": 0, "END_PADDING": 1, "BATCH": 2}
    assert {tuple(row["size"].values()): row["constants"] for row in kerf.rows()} == {
        (40, 24, 3, 8): same,
        (20, 12, 4, 8): {"KERNEL_SIZE": 1, "STRIDE": 1, "BATCH": 2},
    }


# Each makes a 4x2 table of integers from another, `t`, in the ways that exporters compute paddings.
TABLE_STEPS = [
    "u = Slice(t, last, far_before, zero, last)",
    "a = Transpose(t) u = Reshape(a, table_shape)",
    "a = Slice(t, one, four, zero) b = Slice(t, zero, one, zero) u = Concat <axis = 0> (a, b)",
    "a = Neg(t) u = Mod(a, row)",
    "a = Add(t, column) u = Clip(a, least, most)",
    "a = Mul(t, row) u = Min(a, column)",
    "a = Equal(t, column) b = Expand(row, table_shape) u = Where(a, t, b)",
    "a = ConstantOfShape <value = int64[1] {3}> (table_shape) u = Max(a, t)",
    "a = Shape(x) b = ReduceProd(a) c = Mod(b, row) u = Add(t, c)",
]


def padded_model(rng):
    steps = [
        re.sub(r"\b([abct])\b", rf"\g<1>{i}", step).replace("u =", f"t{i + 1} =")
        for i, step in enumerate(rng.choices(TABLE_STEPS, k=4))
    ]
    table = ", ".join(str(rng.randrange(8)) for _ in range(8))
    return onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["" : 18]>
        padded (float[1, 1, 5, 6] x, float[1, 1, 1, 1] w) => (float[] y)
        <int64[4, 2] t0 = {{{table}}}, int64[2] table_shape = {{4, 2}}, int64[2] row = {{7, 4}},
         int64[4, 1] column = {{1, 2, 3, 4}}, int64[1] zero = {{0}}, int64[1] one = {{1}},
         int64[1] four = {{4}}, int64[1] last = {{-1}}, int64[1] far_before = {{-99}},
         int64 least = {{2}}, int64 most = {{9}}, int64[2] plane = {{2, 3}}>
        {{ {" ".join(steps)} flat = Reshape(t4, last) pads = Slice(flat, zero, four)
           wider = Pad(x, pads, "", plane) y = Conv(wider, w) }}""")


@pytest.mark.parametrize("seed", range(30))
def test_paddings_that_a_model_computes(tmp_path, seed):
    model = padded_model(random.Random(seed))
    onnx.save(model, tmp_path / "padded.onnx")
    given = {"x": np.zeros((1, 1, 5, 6), "f"), "w": np.zeros((1, 1, 1, 1), "f")}
    (wider,) = ReferenceEvaluator(model).run(["wider"], given)
    assert layers_of(tmp_path / "padded.onnx") == {(*wider.shape[:1:-1], 1, 1, 1, 1, 1): 1}


@pytest.mark.parametrize(
    "saved",
    [DARKNET, "\ufeff" + DARKNET.replace("\n", "\r\n"), DARKNET.upper().replace("=", "\t= ")],
)
def test_darknet_as_people_save_it(kerf, saved):
    (kerf.folder / "net.cfg").write_text(saved, newline="")
    assert layers_of(kerf.folder / "net.cfg") == {
        (32, 24, 3, 8, 3, 2, 1): 1,
        (16, 12, 4, 4, 3, 1, 1): 2,
        (8, 6, 12, 12, 3, 1, 12): 1,
        (16, 12, 12, 2, 13, 1, 1): 1,
    }
    assert (64, 64, 3, 8, 3, 2, 1) in layers_of(kerf.folder / "net.cfg", 64, 64)


def test_bench_says_where_a_network_s_time_goes(kerf):
    (kerf.folder / "net.cfg").write_text(DARKNET)
    done = kerf("bench", "conv2d", "--suite", "net.cfg")
    assert (
        "5 convolutions, 4 distinct. Left out: 2 route, 1 maxpool, 1 upsample, 1 yolo"
        in done.stderr
    )
    assert "(layer 8)" in done.stderr and "KERNEL_SIZE is 13" in done.stderr
    assert "The largest share of the time" in done.stdout
    assert "than the CPU reference" in done.stdout
    layers = kerf.json("bench", "conv2d", "--suite", "net.cfg")["results"]
    assert [layer["weight"] for layer in layers] == [1, 2, 1]
    assert sum(layer["share_of_total"] for layer in layers) == pytest.approx(1)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (small_model(8, 8).SerializeToString()[:-500], "truncated"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\3\4\0\0", "neither a Darknet .cfg nor an ONNX model"),
        (DARKNET.encode("utf-16"), "UTF-16"),
        (DARKNET.replace("filters=8", "filters=8,5").encode(), "line 8: filters=8,5"),
        (DARKNET.replace("-1, 0", "-1, 7").encode(), "line 29: layers=-1,7"),
        (DARKNET.replace("width=32", "").encode(), "needs width"),
        (DARKNET[: DARKNET.index("[conv")].encode(), "nothing for conv2d"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_by_cause(kerf, contents, cause):
    (kerf.folder / "my.net").write_bytes(contents)
    said = kerf("tune", "conv2d", "--suite", "my.net", status=2).stderr
    assert "my.net" in said and cause in said
    assert not kerf.db.exists()

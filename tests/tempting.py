"""A space whose default is right and slow, so that any other MODE wins unless it is caught."""

from small_spaces import COUNT, buffer, write_space

SOURCE = """{head}
kernel void k(global {element} *y, global {element} *x, int n, int mode {more}) {{
    int i = get_global_id(0);
    for (volatile int idle = 0; idle < (mode ? 0 : 2000); idle++) {{}}
    {body}
}}
"""
COPY = "if (i < n) y[i] = x[i];"
TUNE = ["tune", "s.json", "--strategy", "exhaustive", "--budget", "5m"]


def tempt(kerf, body, head="", more=("",), element=("f32", "float"), **keys):
    """`more` is the text of further parameters of the kernel, and then their arguments."""
    code = SOURCE.format(head=head, element=element[1], more=more[0], body=body)
    buffers = {"y": buffer("out", element[0]), "x": buffer("in", element[0])}
    keys = {"parameters": {"MODE": [0, 1]}, **keys, "buffers": buffers | keys.get("buffers", {})}
    write_space(kerf, "s.cl", code, ["y", "x", COUNT, {"i32": "MODE"}, *more[1:]], **keys)


def served(kerf, *words):
    return kerf.json("query", "s.json", *words)["config"]["MODE"]


def has_no_winner(kerf):
    return kerf("query", "s.json", "--exact", status=None).returncode == 3

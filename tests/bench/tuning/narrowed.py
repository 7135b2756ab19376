"""A built-in space, narrowed, in two forms: a file for kerf, and expressions in plain Python."""

import ast
import json

from session import ROOT


class Space:
    def __init__(self, session, name, label=None, size=None, constraints=()):
        self.label = label or name
        self.path = session.folder / f"{self.label}.json"
        self.device = session.device
        self.spec = spec = json.loads((ROOT / "spaces" / f"{name}.json").read_text())
        for holder in [spec, *spec["launches"]]:
            if source := holder.get("source"):
                holder["source"] = {
                    k: str((ROOT / "spaces" / v).resolve()) for k, v in source.items()
                }
        spec["constants"] |= spec.pop("optional", {})
        spec["size"] |= size or {}
        if constraints:
            # Some would break the new constraints, and the rest be a head start on the peer.
            del spec["presets"]
            spec["constraints"] += constraints
        self.path.write_text(json.dumps(spec, indent=1))

    def python(self, expression):
        """The expression with no name left in it but the parameters'."""
        return ast.unparse(Inliner(self).read(expression))

    def function(self, expression):
        """The expression as a function of a configuration."""
        code = compile(self.python(expression), "<space>", "eval")

        def evaluate(config):
            value = eval(code, {}, config)
            return int(value) if isinstance(value, bool) else value

        return evaluate


class Inliner(ast.NodeTransformer):
    def __init__(self, space):
        spec = space.spec
        constants = {name: repr(value) for name, value in spec["constants"].items()}
        self.formulas = spec["size"] | constants | spec["scalars"] | spec["let"]
        arch = space.device["arch"]
        capability = int(arch[3:]) if arch.startswith("sm_") else 0
        self.device = space.device | {"compute_capability": capability, "is_cpu": False}

    def read(self, expression):
        return self.visit(ast.parse(str(expression), mode="eval").body)

    def visit_Name(self, node):
        return self.read(self.formulas[node.id]) if node.id in self.formulas else node

    def visit_Attribute(self, node):
        return ast.Constant(self.device[node.attr])

    def visit_Call(self, node):
        self.generic_visit(node)
        if node.func.id != "ceil_div":
            return node
        above, below = map(ast.unparse, node.args)
        return self.read(f"-(-({above}) // ({below}))")

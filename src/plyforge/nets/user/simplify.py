"""Bringing an exporter's graph near to what `nets.graph` would build, which our fast paths know."""

import onnx

from plyforge.nets import runtime


def simplified(model: onnx.ModelProto) -> onnx.ModelProto:
    """With constants and batch normalisations folded, and no attribute that says the default."""
    folded = runtime.folded(model)
    graph = folded.graph
    used = {node.domain for node in graph.node} | {each.domain for each in model.opset_import}
    versions = {each.domain: each.version for each in folded.opset_import if each.domain in used}
    del folded.opset_import[:], graph.value_info[:]
    folded.opset_import.extend(onnx.helper.make_opsetid(*each) for each in sorted(versions.items()))
    graph.initializer.sort(key=lambda constant: constant.name)  # so that a seeded run repeats
    for node in graph.node:
        node.attribute.sort(key=lambda attribute: attribute.name)
        if not node.domain:
            _drop_defaults(node, versions[""])
    return folded


def _drop_defaults(node: onnx.NodeProto, opset: int) -> None:
    if not onnx.defs.has(node.op_type, opset):
        return
    declared = onnx.defs.get_schema(node.op_type, opset).attributes
    for attribute in list(node.attribute):
        is_default = (
            attribute.name in declared and attribute == declared[attribute.name].default_value
        )
        if is_default or (attribute.name == "strides" and set(attribute.ints) == {1}):
            node.attribute.remove(attribute)

"""Writes textures.onnx beside this file. Needs `pip install onnx`.

The model needs no training. It slides four fixed 2x2 filters over an image, and scores each by the
mean size of its response. reference.mjs does the same in plain JavaScript.
"""

from pathlib import Path

import numpy as np
from onnx import TensorProto, checker, helper, numpy_helper, save

filters = np.zeros((4, 3, 2, 2), np.float32)
filters[0] = [[1, 1], [-1, -1]]  # horizontal stripes
filters[1] = [[1, -1], [1, -1]]  # vertical stripes
filters[2] = [[1, -1], [-1, 1]]  # checks
filters[3, 0], filters[3, 2] = 1, -1  # a tint of red or blue

graph = helper.make_graph(
    [
        helper.make_node("Conv", ["images", "filters"], ["responses"], strides=[2, 2]),
        helper.make_node("Abs", ["responses"], ["sizes"]),
        helper.make_node("GlobalAveragePool", ["sizes"], ["means"]),
        helper.make_node("Flatten", ["means"], ["scores"]),
    ],
    "textures",
    [helper.make_tensor_value_info("images", TensorProto.FLOAT, ["batch", 3, "height", "width"])],
    [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", 4])],
    [numpy_helper.from_array(filters, "filters")],
)
model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
checker.check_model(model, full_check=True)
save(model, Path(__file__).with_name("textures.onnx"))

"""A run's PyTorch module as an ONNX graph.

The graph is written node by node. PyTorch's own exporter traces one example, and so cannot follow the
sequences' lengths, nor several options of pools and recurrent layers.
"""

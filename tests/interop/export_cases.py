"""Models that together use every layer of configs, and the options that change what a layer computes."""


def layer(kind, **options):
    return {"type": kind, **options}


def conv(**options):
    return layer("conv2d", **{"out_channels": 4, "kernel_size": [3, 2], **options})


HEAD = [layer("flatten"), layer("linear")]

ACTIVATIONS = [
    *map(
        layer, ["relu6", "tanh", "sigmoid", "log_sigmoid", "silu", "mish", "selu", "hardsigmoid", "hardswish"]
    ),
    *map(layer, ["identity", "gelu", "dropout", "softmax", "prelu", "softplus"]),
    layer("relu", inplace=True),
    layer("gelu", approximate="tanh"),
    layer("elu", alpha=2),
    layer("leaky_relu", negative_slope=0.3),
    layer("softplus", beta=2, threshold=1),
    layer("hardtanh", min_val=-0.3, max_val=2),
    layer("log_softmax", dim=None),
]

# For samples [6].
VECTORS = {
    "activations": [
        *(layer("residual", layers=[layer("linear"), each]) for each in ACTIVATIONS),
        layer("linear"),
    ],
    "containers": [
        layer("repeat", times=2, layers=[layer("linear", out_features=10, bias=False), layer("glu")]),
        layer("sequential", layers=[layer("batch_norm1d", momentum=None), layer("prelu", num_parameters=5)]),
        layer("rms_norm"),
        layer("layer_norm", elementwise_affine=False, eps=0.1),
        layer("linear"),
    ],
    "one_layer": layer("linear"),
}

# For samples [2, 11, 10].
IMAGES = {
    "convolutions": [
        conv(padding="same", dilation=[2, 1]),
        conv(padding=[2, 1], padding_mode="reflect", groups=2, bias=False),
        conv(padding="same", padding_mode="circular"),
        conv(padding=[1, 2], padding_mode="replicate", stride=[1, 2]),
        layer("dropout2d"),
        layer(
            "conv_transpose2d",
            out_channels=6,
            kernel_size=[2, 3],
            stride=[2, 3],
            padding=[0, 1],
            output_padding=[1, 2],
            groups=2,
            dilation=[2, 1],
        ),
        conv(padding="valid", stride=2),
        *HEAD,
    ],
    "norms": [
        conv(),
        layer("batch_norm2d", bias=False),
        layer("prelu", num_parameters=4),
        layer("batch_norm2d", affine=False, eps=0.1),
        layer("group_norm", num_groups=2),
        layer("layer_norm", normalized_shape=[9, 9], bias=False),
        layer("group_norm", num_groups=4, bias=False),
        layer("rms_norm", normalized_shape=[9, 9], eps=0.5, elementwise_affine=False),
        layer("glu", dim=1),
        *HEAD,
    ],
    "shapes": [
        layer("flatten", start_dim=1, end_dim=2),
        layer("unflatten", dim=-1, unflattened_size=[-1, 2]),
        layer("transpose", dim0=1, dim1=-1),
        layer("softmax", dim=2),
        layer("flatten", start_dim=2),
        *HEAD,
    ],
    "resnet18": [layer("resnet18")],
}
WINDOWS = [
    layer("max_pool2d", kernel_size=2),
    layer("max_pool2d", kernel_size=[3, 2], stride=[2, 3], padding=1, ceil_mode=True),
    layer("max_pool2d", kernel_size=2, stride=[4, 3], dilation=3, ceil_mode=True),
    layer("avg_pool2d", kernel_size=[3, 2], padding=1),
    layer("avg_pool2d", kernel_size=[4, 3], stride=[4, 2], padding=1, ceil_mode=True),
    layer("avg_pool2d", kernel_size=[4, 3], padding=[1, 0], ceil_mode=True, count_include_pad=False),
    layer("avg_pool2d", kernel_size=3, ceil_mode=True, divisor_override=2),
    layer("adaptive_avg_pool2d", output_size=[4, None]),
    layer("adaptive_max_pool2d", output_size=[13, 3]),
    layer("adaptive_max_pool2d", output_size=1),
    layer("upsample", scale_factor=[2.05, 0.7]),
    layer("upsample", size=[7, 23], mode="nearest-exact"),
    layer("upsample", scale_factor=[1.7, 1.05], mode="bilinear"),
    layer("upsample", scale_factor=[1.7], mode="bilinear", recompute_scale_factor=True),
    layer("upsample", size=[1, 14], mode="bilinear", align_corners=True),
    layer("upsample", scale_factor=[1.5, 0.75], mode="bicubic", align_corners=None),
    layer("upsample", size=4, mode="area"),
]
IMAGES |= {f"{each['type']}_{place}": [each, *HEAD] for place, each in enumerate(WINDOWS)}
IMAGES["volumes"] = [
    layer("unflatten", unflattened_size=[1, 2]),
    layer("upsample", size=[3, 5, 12], mode="trilinear"),
    *HEAD,
]

ENCODER = {"nhead": 2, "dim_feedforward": 6}

# For samples [7, 4], with and without lengths. Each takes other numbers of steps too.
SEQUENCES = {
    "recurrent": [
        layer("rnn", hidden_size=5, nonlinearity="relu", bidirectional=True),
        layer("gru", hidden_size=6, num_layers=2, bidirectional=True, dropout=0.1),
        layer("lstm", hidden_size=5, num_layers=2, proj_size=3, bidirectional=True),
        layer("last_step"),
        layer("linear"),
    ],
    "plain_recurrent": [
        *(
            layer("residual", layers=[layer(kind, hidden_size=4, bias=False)])
            for kind in ("rnn", "gru", "lstm")
        ),
        layer("masked_mean"),
        layer("linear"),
    ],
    "attention": [
        layer("positional_embedding"),
        *(
            layer("residual", layers=[layer("multihead_attention", num_heads=2, **options)])
            for options in (
                {},
                {"is_causal": True, "bias": False},
                {"is_causal": True, "add_bias_kv": True, "add_zero_attn": True},
            )
        ),
        layer("masked_mean"),
        layer("linear"),
    ],
    "encoders": [
        layer("transformer_encoder_layer", **ENCODER),
        layer("transformer_encoder_layer", **ENCODER, bias=False, is_causal=True, layer_norm_eps=0.1),
        layer(
            "transformer_encoder", **ENCODER, num_layers=2, norm_first=True, activation="gelu", is_causal=True
        ),
        layer("last_step"),
        layer("linear"),
    ],
    "signals": [
        layer("transpose"),
        layer("conv1d", out_channels=6, kernel_size=2, padding="same", padding_mode="circular"),
        layer("batch_norm1d"),
        layer("upsample", scale_factor=3.3, mode="linear"),
        layer("max_pool1d", kernel_size=2, ceil_mode=True),
        layer("avg_pool1d", kernel_size=[3], stride=2, padding=1, ceil_mode=True),
        layer("adaptive_max_pool1d", output_size=5),
        layer("adaptive_avg_pool1d", output_size=[3]),
        *HEAD,
    ],
}

GPT = {"num_layers": 2, "num_heads": 2, "embed_dim": 8}

TEXTS = {
    "gpt": layer("gpt", **GPT),
    "untied_gpt": [
        layer("gpt", **GPT, tie_weights=False, bias=False, gelu="tanh", dim_feedforward=6, context=9)
    ],
    "lstm": [
        layer("embedding", embedding_dim=4, max_norm=1.5),
        layer("lstm", hidden_size=6),
        layer("linear"),
    ],
}

"""The ready models of configs, with the names of GPT-2's and torchvision's weights."""

from collections import OrderedDict

import torch.nn.functional as F
from torch import Tensor, nn

from reel_torch.run import Json


def chain(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


def gpt_norm(options: Json) -> nn.LayerNorm:
    return nn.LayerNorm(options["embed_dim"], options["layer_norm_eps"], bias=options["bias"])


class GPTAttention(nn.Module):
    def __init__(self, options: Json) -> None:
        super().__init__()
        width = options["embed_dim"]
        self.c_attn = nn.Linear(width, 3 * width, options["bias"])
        self.c_proj = nn.Linear(width, width, options["bias"])
        self.resid_dropout = nn.Dropout(options["dropout"])
        self.num_heads = options["num_heads"]

    def forward(self, x: Tensor) -> Tensor:
        heads = self.c_attn(x).unflatten(2, (3, self.num_heads, -1)).permute(2, 0, 3, 1, 4)
        dropout = self.resid_dropout.p if self.training else 0
        mixed = F.scaled_dot_product_attention(*heads, dropout_p=dropout, is_causal=True)
        return self.resid_dropout(self.c_proj(mixed.transpose(1, 2).flatten(2)))


class GPTBlock(nn.Module):
    def __init__(self, options: Json) -> None:
        super().__init__()
        width = options["embed_dim"]
        hidden = options.get("dim_feedforward") or 4 * width
        self.ln_1 = gpt_norm(options)
        self.attn = GPTAttention(options)
        self.ln_2 = gpt_norm(options)
        self.mlp = chain(
            c_fc=nn.Linear(width, hidden, options["bias"]),
            gelu=nn.GELU(options["gelu"]),
            c_proj=nn.Linear(hidden, width, options["bias"]),
            dropout=nn.Dropout(options["dropout"]),
        )

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attn(self.ln_1(x))
        return x + self.mlp(self.ln_2(x))


class GPT(nn.Module):
    def __init__(self, vocab_size: int, context: int, options: Json) -> None:
        super().__init__()
        width = options["embed_dim"]
        self.transformer = nn.ModuleDict(
            {
                "wte": nn.Embedding(vocab_size, width),
                "wpe": nn.Embedding(context, width),
                "drop": nn.Dropout(options["dropout"]),
                "h": nn.Sequential(*(GPTBlock(options) for _ in range(options["num_layers"]))),
                "ln_f": gpt_norm(options),
            }
        )
        self.lm_head = nn.Linear(width, vocab_size, bias=False)
        if options["tie_weights"]:
            self.lm_head.weight = self.transformer.wte.weight

    def forward(self, tokens: Tensor) -> Tensor:
        parts = self.transformer
        x = parts.wte(tokens) + parts.wpe.weight.narrow(0, 0, tokens.size(1))
        return self.lm_head(parts.ln_f(parts.h(parts.drop(x))))


def convolution(inputs: int, outputs: int, size: int, stride: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = convolution(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = convolution(outputs, outputs, 3, 1), nn.BatchNorm2d(outputs)
        shortcut = [convolution(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


def resnet18(in_channels: int, num_classes: int) -> nn.Sequential:
    def stage(inputs: int, outputs: int) -> nn.Sequential:
        return nn.Sequential(BasicBlock(inputs, outputs), BasicBlock(outputs, outputs))

    return chain(
        conv1=convolution(in_channels, 64, 7, 2),
        bn1=nn.BatchNorm2d(64),
        relu=nn.ReLU(),
        maxpool=nn.MaxPool2d(3, 2, 1),
        layer1=stage(64, 64),
        layer2=stage(64, 128),
        layer3=stage(128, 256),
        layer4=stage(256, 512),
        avgpool=nn.AdaptiveAvgPool2d(1),
        flatten=nn.Flatten(),
        fc=nn.Linear(512, num_classes),
    )

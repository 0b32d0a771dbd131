"""Models with every kind of initialiser that init_module follows."""

import torch
from torch import nn

import kindling.torch as kt


class Mixed(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(37, 16, padding_idx=20)
        self.up, self.down = nn.Linear(16, 32), nn.Linear(32, 16)
        self.norm = nn.BatchNorm1d(16)
        self.attention = nn.MultiheadAttention(16, 2)
        self.convolution = nn.Conv2d(3, 1, 3)
        self.head = nn.Linear(16, 37, bias=False)
        self.head.weight = self.embedding.weight
        self.tokens = nn.Parameter(torch.empty(7, 16))
        self.gates = nn.Parameter(torch.empty(15, 5))
        self.register_buffer("frequencies", torch.empty(8), persistent=False)
        self.reset_parameters()

    def reset_parameters(self):
        nn.init.trunc_normal_(self.tokens, std=0.5, a=-0.6, b=0.7)
        self.tokens.data[:, 8:].mul_(0.5)
        first, second, third = self.gates.chunk(3)
        nn.init.orthogonal_(first)
        nn.init.eye_(second)
        nn.init.sparse_(third, 0.4)
        nn.init.zeros_(self.head.weight[20])
        self.frequencies = 2.0 ** -torch.arange(8.0)


def recorded(make):
    with kt.deferred():
        return make()


def on_meta(make):
    with torch.device("meta"):
        return make()


def tensors_of(model):
    return dict(model.named_parameters()) | dict(model.named_buffers())


def assert_same(first, second):
    torch.testing.assert_close(tensors_of(first), tensors_of(second), rtol=0, atol=0)


def written(model, change):
    change(model)
    return model

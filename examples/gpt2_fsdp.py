#!/usr/bin/env python3
"""GPT-2 starts with the same weights, and has the same first loss, on any number of ranks.

python gpt2_fsdp.py                                         # unsharded
torchrun --standalone --nproc-per-node 4 gpt2_fsdp.py       # under FSDP2, on the CPU
"""

import hashlib

import torch.distributed as dist
from torch.distributed.fsdp import fully_shard
from transformers import GPT2Config, GPT2LMHeadModel

import kindling.torch as kt

with kt.deferred():
    model = GPT2LMHeadModel(GPT2Config())
if dist.is_torchelastic_launched():
    dist.init_process_group("gloo")
    fully_shard(model, mesh=dist.device_mesh.init_device_mesh("cpu", (dist.get_world_size(),)))
kt.init_module(model, seed=2019)

# Only this check gathers the shards.
weights = hashlib.sha256()
for parameter in model.parameters():
    whole = parameter.full_tensor() if dist.is_initialized() else parameter
    weights.update(whole.detach().numpy())
tokens = kt.randint(model.config.vocab_size, (1, 32), generator=kt.Generator(1))
loss = model.eval()(tokens, labels=tokens).loss.item()
if not dist.is_initialized() or dist.get_rank() == 0:
    print(f"weights {weights.hexdigest()[:16]}, first loss {loss!r}")
if dist.is_initialized():
    dist.destroy_process_group()

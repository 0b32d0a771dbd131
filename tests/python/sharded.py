"""Run by each gloo rank: gathered shards must equal the unsharded model."""

import dataclasses
import inspect
import os

import architectures
import models
import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.distributed.tensor.placement_types import _StridedShard
from torch.utils._python_dispatch import TorchDispatchMode

import kindling as kd
import kindling.torch as kt

WITHOUT_MESSAGES = {
    key: None for key in inspect.signature(distribute_tensor).parameters if key == "src_data_rank"
}


class AloneWithShards(TorchDispatchMode):
    """Fails on any message, and on memory for more than the tensors that it is told of."""

    def __init__(self, most_elements):
        super().__init__()
        self.left = most_elements

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if DTensor in types:
            return NotImplemented
        assert "c10d" not in func.namespace, func
        result = func(*args, **(kwargs or {}))
        # DTensor works out shapes with fake tensors, whose storage is on meta.
        if "empty" in func.__name__ and result.untyped_storage().device.type == "cpu":
            self.left -= result.numel()
            assert self.left >= 0, func
        return result


def local_elements(model):
    return sum(
        (t.to_local() if isinstance(t, DTensor) else t).numel()
        for t in models.tensors_of(model).values()
    )


def assert_gathers_to(model, whole):
    wanted = whole.state_dict() | dict(whole.named_buffers())
    for name, tensor in models.tensors_of(model).items():
        assert torch.equal(
            tensor.full_tensor() if isinstance(tensor, DTensor) else tensor, wanted[name]
        ), name


def check_model(shard, dtype=torch.float32, rules=None):
    def make():
        return models.recorded(models.Mixed).to(dtype)

    whole = kt.init_module(make(), 7, rules)
    path = f"whole{dist.get_rank()}.h5"
    kd.write(path, whole.state_dict(), force=True, sync=False)
    for start in (
        lambda model: kt.init_module(model, 7, rules),
        lambda model: kt.load_into(model, path),
    ):
        model = shard(make())
        with AloneWithShards(
            local_elements(model) + 2 * 25
        ):  # orthogonal_ and sparse_ are made whole
            start(model)
        assert_gathers_to(model, whole)


def tensor_parallel(model, mesh):
    return parallelize_module(
        model, mesh, {"up": ColwiseParallel(), "down": RowwiseParallel(), "head": ColwiseParallel()}
    )


def check_placements(mesh, placements, shape):
    whole = kt.randn(shape, generator=kd.Generator(1).fork("w"))
    wanted = distribute_tensor(whole, mesh, placements, **WITHOUT_MESSAGES)
    model = nn.ParameterDict({"w": nn.Parameter(torch.zeros_like(wanted))})
    kt.init_module(model, 1, {"w": nn.init.normal_})
    assert torch.equal(model.w.to_local(), wanted.to_local()), placements


def check_rows_over_tensor_parallel(mesh, rows):
    def make():
        return nn.Sequential(nn.Linear(4, rows))

    model = parallelize_module(models.recorded(make), mesh["tensor"], {"0": ColwiseParallel()})
    fully_shard(model, mesh=mesh["data"])
    assert_gathers_to(kt.init_module(model, 1), kt.init_module(make(), 1))


def check_shard_order(mesh):
    """Rows that the second mesh dimension has cut first."""
    shard = distribute_tensor(torch.zeros(8, 3), mesh, [Shard(0), Shard(0)], **WITHOUT_MESSAGES)
    if not hasattr(shard._spec, "shard_order"):
        return
    entry = shard._spec.shard_order[0]._replace(mesh_dims=(1, 0))
    model = nn.ParameterDict({"w": nn.Parameter(shard)})
    model.w._spec = dataclasses.replace(shard._spec, shard_order=(entry,))
    kt.init_module(model, 1, {"w": nn.init.normal_})
    row, column = mesh.get_coordinate()
    whole = kt.randn(8, 3, generator=kd.Generator(1).fork("w"))
    assert torch.equal(model.w.to_local(), whole.chunk(2)[column].chunk(2)[row])


def check_like(mesh):
    x = distribute_tensor(torch.ones(7, 3), mesh, [Shard(0)], **WITHOUT_MESSAGES)
    assert kt.zeros_like(x).placements == x.placements and not kt.zeros_like(x).to_local().any()
    noise = kt.randn_like(x, generator=kd.Generator(1)).full_tensor()
    assert torch.equal(noise, kt.randn(7, 3, generator=kd.Generator(1)))


def check_architecture(name, mesh):
    make = architectures.constructor_of(name)
    model = models.recorded(make)
    scalars = {each for each in model.parameters() if each.ndim == 0}
    fully_shard(model, mesh=mesh, **({"ignored_params": scalars} if scalars else {}))
    assert_gathers_to(kt.init_module(model, 3), kt.init_module(models.recorded(make), 3))


def check_refusal(mesh, placement, words):
    odd = DTensor.from_local(
        torch.ones(3), mesh, [placement], run_check=False, shape=(3,), stride=(1,)
    )
    with pytest.raises(kd.Error, match=words):
        kt.init_module(nn.ParameterDict({"w": nn.Parameter(odd)}), 1, {"w": nn.init.normal_})


def check_training(mesh):
    def make():
        return models.on_meta(lambda: nn.Sequential(nn.Linear(6, 7), nn.Linear(7, 3)))

    model, x = fully_shard(make(), mesh=mesh), torch.ones(2, 6)
    for seed in (1, 2):  # the second time, FSDP2 has gathered copies
        assert torch.equal(kt.init_module(model, seed)(x), kt.init_module(make(), seed)(x))


dist.init_process_group(
    "gloo",
    init_method="file://" + os.path.abspath("store"),
    rank=int(os.environ["RANK"]),
    world_size=int(os.environ["WORLD_SIZE"]),
)
ranks = dist.get_world_size()
line = init_device_mesh("cpu", (ranks,))
check_model(lambda model: fully_shard(model, mesh=line))
check_model(lambda model: fully_shard(model, mesh=line), torch.bfloat16, {"gates": nn.init.normal_})
check_model(lambda model: tensor_parallel(model, line))
if hasattr(torch.cpu.Stream, "record_event"):  # which FSDP2 needs to run on a CPU
    check_training(line)
check_like(line)
if ranks > 1 and architectures.TIMM.exists():
    for kind in ("llama", "mixtral", "mamba", "bert"):
        check_architecture(f"transformers/{kind}", line)
    check_architecture("timm/vision_transformer", line)
for placement in (Replicate(), Shard(0), Shard(1)):
    check_placements(line, [placement], (5, 3))
check_placements(line, [_StridedShard(0, split_factor=3)], (24, 3))
check_placements(DeviceMesh("cpu", [0]), [Shard(0)], (5, 3))
check_refusal(line, Partial(), "cannot tell")
check_refusal(line, _StridedShard(0, split_factor=2), "evenly")
if ranks == 4:
    square = init_device_mesh("cpu", (2, 2), mesh_dim_names=("data", "tensor"))
    check_model(lambda model: fully_shard(model, mesh=square))
    check_rows_over_tensor_parallel(square, 8)
    if torch.__version__ >= "2.8":  # earlier ones refuse to shard unevenly twice
        check_model(
            lambda model: fully_shard(tensor_parallel(model, square["tensor"]), mesh=square["data"])
        )
        for rows in (5, 6, 7, 9, 10, 11):
            check_rows_over_tensor_parallel(square, rows)
    check_shard_order(square)
    for placements in ([Shard(0), Shard(0)], [Shard(1), Shard(0)]):
        check_placements(square, placements, (7, 5))
dist.destroy_process_group()

"""Choosing a device. The GPUs here are only claimed: torch is told that it sees one."""

import pytest
import torch

from hetlink.embed import devices
from hetlink.embed.degree import Degree
from hetlink.embed.kge.distmult import DistMult
from hetlink.errors import InputError, TrainingError

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")


@pytest.fixture
def unusable_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    devices._automatic_device.cache_clear()
    yield
    devices._automatic_device.cache_clear()


@without_gpu
def test_a_gpu_that_is_seen_but_unusable_gives_way_to_the_cpu_unless_it_was_asked_for(unusable_gpu, capsys):
    assert [DistMult().config.device for _ in range(2)] == ["cpu", "cpu"]
    assert capsys.readouterr().err.count("the GPU cannot be used") == 1
    with pytest.raises(InputError, match="Cannot train on the GPU: .+ Use --device cpu"):
        DistMult(device="cuda")


def test_a_working_gpu_is_used_by_the_methods_that_can(unusable_gpu, monkeypatch):
    monkeypatch.setattr(devices, "_gpu_fault", lambda: "")
    methods = DistMult(), DistMult(device="cuda"), DistMult(device="cpu"), Degree(), Degree(device="cuda")
    assert [method.config.device for method in methods] == ["cuda", "cuda", "cpu", "cpu", "cpu"]


@without_gpu
@pytest.mark.parametrize(("device", "message"), [("cuda", "PyTorch sees none"), ("tpu", "Unknown device 'tpu'")])
def test_a_device_that_is_not_there_is_named(device, message):
    with pytest.raises(InputError, match=message):
        Degree(device=device)


@pytest.mark.parametrize(
    ("error", "raised", "message"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."), TrainingError, "memory is full"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`"), TrainingError, "is full"),
        (RuntimeError("CUDA error: unspecified launch failure\nFor debugging"), TrainingError, "launch failure. Train"),
        (RuntimeError("shapes cannot be multiplied"), RuntimeError, "shapes"),
    ],
)
def test_a_failing_gpu_is_explained_and_other_errors_pass(error, raised, message):
    with pytest.raises(raised, match=message), devices.gpu_errors_explained():
        raise error

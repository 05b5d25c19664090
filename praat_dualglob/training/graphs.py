"""A training step replayed as a CUDA graph: the model is so small that launching its kernels is most of the time."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Step = Callable[[Tensor], Tensor]  # from a batch's rows to its loss, leaving the gradients in place
_REHEARSALS = 3


def graphed(step: Step, objective: nn.Module) -> Step:
    """`step` must have fixed shapes and never wait for the device. Each batch size is recorded once."""
    recorded: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}
    stream = torch.cuda.Stream()

    def replay(rows: Tensor) -> Tensor:
        if len(rows) not in recorded:
            graph, fixed_rows = torch.cuda.CUDAGraph(), rows.clone()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                rehearse(step, objective, fixed_rows)
            torch.cuda.current_stream().wait_stream(stream)
            with torch.cuda.graph(graph, stream=stream):
                recorded[len(rows)] = graph, fixed_rows, step(fixed_rows)
        graph, fixed_rows, loss = recorded[len(rows)]
        fixed_rows.copy_(rows)
        graph.replay()
        return loss

    return replay


def rehearse(step: Step, objective: nn.Module, rows: Tensor) -> None:
    """Allocate the gradients and workspaces, as recording needs, and leave statistics and random state as they were."""
    before = [buffer.clone() for buffer in objective.buffers()]
    with torch.random.fork_rng([rows.device] if rows.is_cuda else []):
        for _ in range(_REHEARSALS):
            step(rows)
    for buffer, value in zip(objective.buffers(), before, strict=True):
        buffer.copy_(value)

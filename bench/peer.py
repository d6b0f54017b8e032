"""Times one peer on one net, and prints {"step_ms": MEDIAN} as `doppio time --json` does.

A peer imports only its own library, so that the other's does not count towards its memory.
"""

import argparse
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from prototxt import Message, input_shape, read_layers

Step = Callable[[], object]

WARM_UP_STEPS = 3
FEWEST_STEPS = 4


def median_step_ms(step: Step, seconds: float) -> float:
    for _ in range(WARM_UP_STEPS):
        step()
    laps: list[float] = []
    end = time.perf_counter() + seconds
    while len(laps) < FEWEST_STEPS or time.perf_counter() < end:
        start = time.perf_counter()
        step()
        laps.append(time.perf_counter() - start)
    return statistics.median(laps) * 1e3


def onnxruntime_step(layers: list[Message], model: Path, threads: int) -> Step:
    import numpy as np
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(str(model), options, ["CPUExecutionProvider"])
    images = np.random.default_rng(0).random(input_shape(layers), dtype=np.float32)
    return lambda: session.run(None, {"data": images})


def openvino_step(layers: list[Message], model: Path, threads: int) -> Step:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # So that it sends nothing.
    import numpy as np
    import openvino

    # Its default is bfloat16 wherever the processor has that.
    options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = openvino.Core().compile_model(model, "CPU", options).create_infer_request()
    images = np.random.default_rng(0).random(input_shape(layers), dtype=np.float32)
    return lambda: request.infer([images], share_inputs=True, share_outputs=True)


def torch_step(layers: list[Message], peer: str, threads: int, gpu: str | None) -> Step:
    """A step of SGD if the net ends in a loss, else a forward pass. `gpu` is a precision."""
    import torch

    import torch_net

    torch.set_num_threads(threads)
    device = "cuda" if gpu else "cpu"
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = gpu == "TF32"
    net = torch_net.build(layers).to(device)
    images = torch.empty(input_shape(layers), device=device).uniform_(-1, 1)
    if images.dim() == 2:  # Characters.
        images = torch.randint(2, images.shape, device=device)
    elif peer != "eager":
        net = net.to(memory_format=torch.channels_last)
        images = images.contiguous(memory_format=torch.channels_last)
    forward = torch.compile(net) if peer == "compile" else net

    if layers[-1].text("type") != "SoftmaxWithLoss":
        torch.set_grad_enabled(False)
        return lambda: forward(images)

    net.train()
    count = images.numel() if images.dim() == 2 else len(images)
    labels = torch.ones(count, dtype=torch.long, device=device)
    sgd = torch.optim.SGD(net.parameters(), 1e-6, momentum=0.9, weight_decay=1e-4, fused=True)

    def train() -> None:
        sgd.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=gpu == "BF16"):
            loss = torch.nn.functional.cross_entropy(forward(images), labels)
        loss.backward()
        sgd.step()
        if gpu:
            torch.cuda.synchronize()

    return train


def export(layers: list[Message], model: Path) -> None:
    import torch

    import torch_net

    images = torch.zeros(input_shape(layers))
    torch.onnx.export(torch_net.build(layers), (images,), model, input_names=["data"], dynamo=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    peers = ["eager", "channels-last", "compile", "ort", "openvino"]
    parser.add_argument("peer", choices=[*peers, "export"])
    parser.add_argument("net", type=Path, help="a prototxt file")
    parser.add_argument("--onnx", type=Path, help="what export writes, for ort and openvino")
    parser.add_argument("--gpu", choices=["FLOAT32", "TF32", "BF16"], help="trains on GPU 0")
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()

    layers = read_layers(arguments.net)
    if arguments.peer == "export":
        export(layers, arguments.onnx)
        return
    if arguments.peer == "ort":
        step = onnxruntime_step(layers, arguments.onnx, arguments.threads)
    elif arguments.peer == "openvino":
        step = openvino_step(layers, arguments.onnx, arguments.threads)
    else:
        step = torch_step(layers, arguments.peer, arguments.threads, arguments.gpu)
    print(json.dumps({"step_ms": median_step_ms(step, arguments.seconds)}))


if __name__ == "__main__":
    main()

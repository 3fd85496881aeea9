"""Train the eye network on drawn eyes and write it as ONNX. The defaults made the shipped weights."""

import argparse
from pathlib import Path

import torch

from training.network import EyeNetwork, loss
from training.samples import draw_samples


def train(eyes: int, steps: int, batch: int) -> EyeNetwork:
    torch.manual_seed(0)
    network = EyeNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps, pct_start=0.1)
    draws = [draw_samples(batch) for _ in range(eyes // batch)]
    patches, truths = (torch.cat(each) for each in zip(*draws, strict=True))
    print(f"Drew {len(patches):,} eyes", flush=True)
    example = patches[:batch].float().contiguous(memory_format=torch.channels_last)
    # A step is so short that launching its kernels one by one would take most of the time.
    forward = torch.cuda.make_graphed_callables(network, (example.clone(),)) if patches.is_cuda else network
    for step in range(steps):
        chosen = torch.randint(len(patches), (batch,))
        output = forward(example.copy_(patches[chosen]))  # type: ignore[operator]
        optimiser.zero_grad()
        loss(output, truths[chosen]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()
        schedule.step()
        if step % 2000 == 0:
            print(step, "mean errors:", (output[:, :4] - truths[chosen, :4]).abs().mean(0).tolist(), flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="such as curator/extractors/eye_network.onnx")
    parser.add_argument("--eyes", type=int, default=150_000, help="how many to draw, at 5 KB of memory each")
    parser.add_argument("--steps", type=int, default=24_000)
    parser.add_argument("--batch", type=int, default=64)
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        network = train(arguments.eyes, arguments.steps, arguments.batch)
    network.export(arguments.output)


if __name__ == "__main__":
    main()

"""The jobs with the thinnest margins again, at sizes 20% to either side of those in `peers`."""

from benchmarks import peers
from benchmarks.measure import comparison_heading


def main():
    comparison_heading()
    for scale in (0.8, 1.2):
        for job in (peers.sweep, peers.hat, peers.montecarlo, peers.ridge):
            job(scale)

from pathlib import Path

from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.datasets.samples import crowd, domains, heads, segmentation


def write(folder: Path) -> None:
    for generator in (crowd, domains, heads, segmentation):
        generator.write(folder)


if __name__ == "__main__":
    write(SAMPLES)

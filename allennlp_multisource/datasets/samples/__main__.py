"""Write the samples again. Each generator's `files` gives the text of its files, by name."""

from allennlp_multisource.datasets.locate import SAMPLES
from allennlp_multisource.datasets.samples import crowd, domains, heads, segmentation
from allennlp_multisource.files import write_file

if __name__ == "__main__":
    for generator in (crowd, domains, heads, segmentation):
        for name, text in generator.files().items():
            write_file(SAMPLES / name, text)

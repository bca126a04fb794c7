"""Fetch a benchmark corpus, and those that its configs use with it. Files are checked by SHA-256."""

import argparse

from allennlp_multisource.datasets import glove
from allennlp_multisource.datasets.download import BUNDLES, HOST, TERMS, download
from allennlp_multisource.datasets.locate import LICENSED, how_to_get
from allennlp_multisource.errors import InputError
from allennlp_multisource.files import show
from allennlp_multisource.files.places import data_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choices = list({**TERMS, **BUNDLES, **LICENSED})
    parser.add_argument("corpora", nargs="+", choices=choices, metavar="CORPUS", help=", ".join(choices))
    parser.add_argument("--mirror", metavar="URL", help=f"a server laid out like {HOST}, or {glove.HOST}")


def run(arguments: argparse.Namespace) -> int:
    wanted = dict.fromkeys(corpus for name in arguments.corpora for corpus in BUNDLES.get(name, [name]))
    if licensed := wanted.keys() & LICENSED:
        raise InputError(f"{how_to_get(min(licensed))}.")
    for corpus in wanted:
        show([f"{corpus}: {TERMS[corpus]}"])
        if corpus == "glove":
            fetched = glove.download_glove(data_folder(), arguments.mirror or glove.HOST)
        else:
            fetched = download(corpus, data_folder(), arguments.mirror or HOST)
        show([f"  {data_folder() / corpus} is complete ({fetched} files fetched)"])
    return 0

"""The `allennlp-multisource` command: one module a subcommand, for argument handling only.

Each module has `add_arguments(parser)` and `run(arguments) -> int`, and is imported only when chosen.
"""

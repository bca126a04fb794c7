"""Where the shipped configs are."""

from pathlib import Path


def config_folder() -> Path:
    """Return the folder of the shipped configs: in the installed package, or else beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    installed = package / "training_config"
    return installed if installed.is_dir() else package.parent / "training_config"

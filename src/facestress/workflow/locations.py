"""Where the workflow's own files are."""

from pathlib import Path

from facestress.errors import UserError

PACKAGE = Path(__file__).parents[1]


def workflow_root() -> Path:
    """The folder of the Snakefile: inside an installed package, or else the checkout."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]


def presets() -> dict[str, Path]:
    files = sorted((workflow_root() / "workflow" / "presets").glob("*.yaml"))
    return {"default": workflow_root() / "config.yaml"} | {file.stem: file for file in files}


def find_config(*folders: Path) -> Path:
    """The config.yaml of the first folder that has one."""
    for folder in folders:
        if (folder / "config.yaml").is_file():
            return (folder / "config.yaml").absolute()
    raise UserError("There is no config.yaml here. Write one with `facestress init`.")

"""`facestress init` and `facestress run`."""

import threading
from importlib.util import find_spec
from pathlib import Path

from facestress.config.reader import read_yaml
from facestress.errors import UserError, suggest
from facestress.workflow.locations import find_config, presets, workflow_root


def init(preset: str, directory: Path) -> None:
    if preset not in presets():
        raise UserError(f"There is no preset '{preset}'. {suggest(preset, presets())}")
    config = directory / "config.yaml"
    if config.exists():
        raise UserError(f"{config} exists already. Move it away, or choose another --directory.")
    directory.mkdir(parents=True, exist_ok=True)
    config.write_bytes(presets()[preset].read_bytes())
    print(f"Wrote {config}. Edit it, then start the study with `facestress run`.")


def run(configfile: Path | None, directory: Path, slurm: bool, forwarded: list[str]) -> None:
    """Run Snakemake, with this package's Snakefile and profile."""
    if slurm and not find_spec("snakemake_executor_plugin_slurm"):
        raise UserError(
            "--slurm needs Snakemake's SLURM plugin, which is the extra facestress[slurm]. "
            "Add it with: pip install snakemake-executor-plugin-slurm"
        )
    root = workflow_root()
    profile = root / "workflow" / "profiles" / "slurm" if slurm else root / "profiles" / "default"
    options: list[object] = ["--snakefile", root / "Snakefile"]
    options += ["--directory", directory, "--workflow-profile", profile]
    configfile = configfile or find_config(directory, Path())
    read_yaml(configfile)  # Snakemake reads it too, and words its faults less clearly
    options += ["--configfile", configfile]
    # Snakemake takes the last value of an option, so the user's own may follow.
    options += ["--local-cores", "1"] if slurm else ["--cores", "all"]

    from snakemake.cli import main

    try:
        main([*map(str, options), *forwarded])
    finally:
        # Snakemake's scheduler leaves timers behind, for which the exit would wait a second.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()

"""`python -m benchmarks NAME` runs `benchmarks.NAME` and prints its figures as JSON."""

import inspect
import json
import pkgutil
from importlib import import_module
from pathlib import Path

import click

_TOOLS = {
    "browser",
    "copying",
    "installation",
    "networks",
    "services",
    "stock_ocr",
    "tiling",
    "timing",
}
_MODULES = {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])}
NAMES = sorted(_MODULES - _TOOLS - {"__main__"})


@click.command()
@click.argument("name", type=click.Choice(NAMES))
@click.option(
    "--data",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default="../shared/data",
    show_default=True,
    help="The folder of real data.",
)
@click.option("--only", metavar="REGEX", help="For everything and learning: the parts to run.")
def main(name: str, data: Path, only: str | None) -> None:
    """Run one benchmark. The last line of output holds its figures."""
    module = import_module(f"benchmarks.{name}")
    if getattr(module, "NEEDS_DATA", True) and not data.is_dir():
        raise click.BadParameter(f"{data} does not exist", param_hint="--data")
    if only and "only" not in inspect.signature(module.run).parameters:
        raise click.BadParameter(f"{name} has no parts", param_hint="--only")
    figures = module.run(data, only) if only else module.run(data)
    click.echo(json.dumps(figures))
    if figures.get("failed"):
        raise click.exceptions.Exit(1)


if __name__ == "__main__":
    main()

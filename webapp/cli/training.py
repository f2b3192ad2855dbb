"""The options that the train commands share."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from webapp.cli.common import OUTPUT_FILE, device_option

Command = Callable[..., Any]

RESUMES = "After a stop or Ctrl+C, the same command goes on where it left off."

credit_option = click.option(
    "--credit", multiple=True, help="A source and its licence, for the card. Repeatable."
)


def training_options(models: list[str], minutes: float) -> Callable[[Command], Command]:
    """Hands the command `output`, `model`, `minutes`, `seed` and `device`."""
    options = [
        click.option(
            "-o", "--output", required=True, type=OUTPUT_FILE, help="The weights to write."
        ),
        click.option("--model", type=click.Choice(models), default="default", show_default=True),
        click.option(
            "--minutes",
            type=click.FloatRange(0, 1e6, min_open=True),
            default=minutes,
            show_default=True,
            help="The most time to train for, earlier runs of the same command included.",
        ),
        click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True),
        device_option,
    ]
    return lambda command: reduce(lambda given, option: option(given), options[::-1], command)

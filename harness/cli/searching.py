"""The options that `size` and `capacity` share."""

import click

from harness.cli.options import choice, own_service_options, together

engine_options = together(
    click.option(
        "--confirm",
        type=choice("python", "jvm", "service", "none"),
        help="The real engine that checks the answer. That takes at least as long as the profile "
        "lasts.  [default: python]",
    ),
    click.option("--engine", metavar="sim", help="The search always runs on sim."),
    own_service_options,
)

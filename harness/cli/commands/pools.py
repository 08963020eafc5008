"""`poolproof pools`: the thread pools of a Spring Boot configuration."""

import click


@click.command(epilog="\b\nExample:\n  poolproof pools application.yml --spring-profile prod")
@click.argument("file", type=click.Path(readable=False))
@click.option(
    "--spring-profile",
    "profiles",
    metavar="NAME",
    multiple=True,
    help="Use this profile in place of spring.profiles.active. Of several, the last wins.",
)
@click.option("--json", "wants_json", is_flag=True, help="Print JSON.")
def pools(file: str, profiles: tuple[str, ...], wants_json: bool) -> None:
    """List the thread pools that a Spring config sets up.

    FILE is an application.yml or application.properties. Each value is shown with its origin,
    and mistakes that need no load to be seen are flagged.
    """
    import json

    import harness

    listing = harness.pools(file, spring_profile=profiles)
    click.echo(json.dumps(listing.to_json(), indent=2) if wants_json else listing)

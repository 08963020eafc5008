import click

from harness.cli import options, running


@click.command(
    epilog="""\b
Examples:
  poolproof profiles
  poolproof profiles burst > checkout.yaml"""
)
@click.argument("name", required=False, shell_complete=options.complete_profile)
@click.option("--schema", is_flag=True, help="Print the JSON Schema of a profile, for editors.")
@options.json_option
def profiles(name: str | None, schema: bool, as_json: bool) -> None:
    """List the built-in workloads, or print one to start from."""
    import shutil

    from harness.api.profiles import open_profile
    from harness.spec.builtin import builtin_profiles
    from harness.spec.profile_file import load_profile, locate_profile
    from harness.spec.schema import profile_schema
    from harness.spec.yaml_nodes import read_text

    if schema:
        running.print_json(profile_schema())
    elif name and as_json:
        running.print_json(open_profile(name).source.data)
    elif name:
        click.echo(read_text(locate_profile(name)), nl=False)
    else:
        found = {each: load_profile(path) for each, path in builtin_profiles().items()}
        if as_json:
            rows = [
                {"name": each, "duration_s": profile.duration_s, "description": profile.description}
                for each, profile in found.items()
            ]
            running.print_json({"profiles": rows})
            return
        # Left to itself, click assumes at least 50 columns.
        listing = click.HelpFormatter(width=shutil.get_terminal_size().columns)
        listing.write_dl(
            [(each, f"{p.description} ({p.duration_s:g} s)") for each, p in found.items()]
        )
        click.echo(listing.getvalue(), nl=False)

"""The commands of `geovec`."""

import typer

from geovec.cli.ask import ask
from geovec.cli.demo import demo
from geovec.cli.roles import roles
from geovec.cli.wordings import wordings
from geovec.server.run import serve

app = typer.Typer(
    help="Ask about land parcels in plain words.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # A boxed message would hide the cause from a script that reads the last line.
)
for command in (ask, roles, wordings, demo, serve):
    app.command()(command)

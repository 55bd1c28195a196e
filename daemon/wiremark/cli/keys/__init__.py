"""wiremark keys: one file a subcommand."""

from wiremark.cli.common import new_app
from wiremark.cli.keys.backup import backup, restore
from wiremark.cli.keys.export import export
from wiremark.cli.keys.identity import identity
from wiremark.cli.keys.importing import import_
from wiremark.cli.keys.listing import list_
from wiremark.cli.keys.new import new
from wiremark.cli.keys.remove import remove
from wiremark.cli.keys.retire import retire

app = new_app()
app.command()(new)
app.command("list")(list_)
# An engine's flags may be given as they are, so those that are not ours are its configuration.
app.command("import", context_settings={"ignore_unknown_options": True})(import_)
app.command()(export)
app.command()(retire)
app.command()(remove)
app.command()(backup)
app.command()(restore)
app.command()(identity)

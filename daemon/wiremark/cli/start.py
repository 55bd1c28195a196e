"""`wiremark`, with no command."""

from wiremark.cli.common import new_app

app = new_app()


@app.command()
def start() -> None:
    """Set up if needed, start the daemon and open the app."""
    import webbrowser

    from wiremark.desktop import installation, launcher

    done = installation.set_up()
    page = "setup" if done.first_time else "check"
    print(
        "wiremark is running.\n\n"
        f"  Your key    {done.key_name}\n"
        f"  Browsers    {', '.join(browser.name for browser in done.browsers) or 'none found'}\n"
        f"  Extension   {done.extension_folder}\n\n"
        "If the app does not open, use this link. It works once, within five minutes.\n\n"
        f"  {launcher.link(page)}",
        flush=True,
    )
    webbrowser.open(launcher.link(page))

"""What the commands do to a data folder: back up, check, dump, import and rebuild."""

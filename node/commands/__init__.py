"""One module to a command. Each has `add_parser(commands)` and imports heavy libraries late."""

"""Taking pictures: from a file, a folder, a command or an HTTP address. See docs/cameras.md."""

"""The `flowhand` command, one file for each subcommand."""

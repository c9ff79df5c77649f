"""The `budwood` command: one thin module for each subcommand."""

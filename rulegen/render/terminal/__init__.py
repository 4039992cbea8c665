"""What each command prints, in a module named after the command."""

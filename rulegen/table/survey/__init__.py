"""What training must settle about a table: its label, types, roles and leaks."""

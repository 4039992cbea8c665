"""Captures, and labels that come from the command line or a file of rules."""

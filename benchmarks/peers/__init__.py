"""Other learners, a module each."""

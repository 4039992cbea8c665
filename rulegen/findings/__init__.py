"""What the stages measured or found, as frozen types that `render` can show. No I/O."""

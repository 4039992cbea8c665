"""Files, folders, pipes and archives, as bytes and lines."""

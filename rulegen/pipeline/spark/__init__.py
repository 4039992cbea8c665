"""Where the stages meet Spark: reading, loading for training, and running the SQL export."""

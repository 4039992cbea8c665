"""Reading data in pieces: on Spark's executors or, without a cluster, here as one piece."""

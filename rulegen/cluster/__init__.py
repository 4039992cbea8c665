"""Parts that live on Spark's executors. Nothing here knows what a part holds.

PySpark is an extra, so it is imported only once a session is asked for.
"""

from rulegen.cluster.session import Cluster, connected, is_spark_frame

__all__ = ["Cluster", "connected", "is_spark_frame"]

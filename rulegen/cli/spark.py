"""The option that moves a command's work to a cluster."""

import cloup

spark_option = cloup.option_group(
    "Cluster",
    cloup.option(
        "--spark",
        metavar="MASTER",
        help="Run on Spark: local[*], spark://HOST:7077, yarn. Needs rulegen[spark].",
    ),
)

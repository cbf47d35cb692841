"""Runs each command in a JSON list, and prints what the table holds before and after each."""

import json
import sys

from pyspark.sql import SparkSession

from owl2vec_spark.cli import main

spark, (table, commands) = SparkSession.builder.getOrCreate(), sys.argv[1:]
for words in [None, *json.loads(commands)]:
    if words:
        main(words)
    if spark.catalog.tableExists(table):
        print("TABLE", json.dumps(sorted(spark.table(table).collect())))
print("FORMAT", spark.sql(f"DESCRIBE DETAIL {table}").first().format)

# Databricks notebook source
# MAGIC %md
# MAGIC # Compare annotated things
# MAGIC Rank proteins or diseases by how well their terms match a query's, and see why.

# COMMAND ----------

# MAGIC %pip install --quiet ..

# COMMAND ----------

dbutils.library.restartPython()

# COMMAND ----------

from owl2vec_spark import OWL2VecModel, compare

folder = "/Volumes/main/default/owl2vec"
dbutils.widgets.text("run", f"{folder}/go", "A run or a store")
dbutils.widgets.text("annotations", f"{folder}/goa_human.gaf.gz", "GAF, HPOA, or item and term")
dbutils.widgets.text("terms", "GO:0006915 GO:0005739", "The query's terms")

# COMMAND ----------

# MAGIC %md
# MAGIC ## The best items for a query
# MAGIC Queries are a DataFrame of `item, term`, with any number of items. They are scored in
# MAGIC partitions. `evidence` has the pairs of terms that add most to a score.

# COMMAND ----------

model = OWL2VecModel.load(dbutils.widgets.get("run"), spark)
rows = [("query", term) for term in dbutils.widgets.get("terms").split()]
queries = spark.createDataFrame(rows, "item string, term string")
display(compare(model, dbutils.widgets.get("annotations"), queries=queries).orderBy("rank"))

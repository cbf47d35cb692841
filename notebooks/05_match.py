# Databricks notebook source
# MAGIC %md
# MAGIC # Match two ontologies
# MAGIC Find the classes and properties that mean the same, with no reference matches to learn from.

# COMMAND ----------

# MAGIC %pip install --quiet ..

# COMMAND ----------

dbutils.library.restartPython()

# COMMAND ----------

from owl2vec_spark import agreement, match, write_sssom

folder = "/Volumes/main/default/owl2vec"
dbutils.widgets.text("source", f"{folder}/mouse.owl", "The source ontology")
dbutils.widgets.text("target", f"{folder}/human.owl", "The target ontology")
dbutils.widgets.text("output", f"{folder}/matches.sssom.tsv", "The SSSOM file to write")
dbutils.widgets.text("reference", "", "Reference matches, if there are any")

# COMMAND ----------

matches = match(dbutils.widgets.get("source"), dbutils.widgets.get("target"))
write_sssom(matches, dbutils.widgets.get("output"), spark)

# COMMAND ----------

# MAGIC %md
# MAGIC ## What to review
# MAGIC The least sure come first. `comment` has the evidence.

# COMMAND ----------

shown = ["subject_label", "object_label", "confidence", "comment"]
display(matches.sort_by("confidence").select(shown).to_pandas())
if reference := dbutils.widgets.get("reference"):
    print(agreement(matches, reference))

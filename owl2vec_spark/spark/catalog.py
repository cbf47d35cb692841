"""Saving embeddings as a table in Spark's catalog."""

from owl2vec_spark.data import schemas
from owl2vec_spark.errors import InputError
from owl2vec_spark.progress import log
from owl2vec_spark.spark.session import LazySession, Session, resolve
from owl2vec_spark.storage.hadoop import is_connect
from owl2vec_spark.storage.location import Location

# A table that version 0.1 made keeps its columns.
_FIRST_COLUMNS = schemas.EMBEDDINGS.names[:6]
_FORGETS = (
    "Spark's default catalog forgets its tables when the job ends. "
    "Set spark.sql.catalogImplementation=hive, or use another catalog that lasts."
)


def check_table(session: Session, name: str) -> None:
    """Refuse a name that is malformed, in no known schema, or taken by some other table."""
    from pyspark.errors import AnalysisException, ParseException

    spark = resolve(session)
    schema = name.rpartition(".")[0]
    try:
        taken = spark.catalog.tableExists(name) and spark.table(name).columns
        if schema and "`" not in name and not spark.catalog.databaseExists(schema):
            raise InputError(f"table: there is no schema {schema}.")
    except (AnalysisException, ParseException) as error:
        raise InputError(f"table: {name!r} cannot name a table. {str(error).strip()}") from error
    if taken and taken not in (schemas.EMBEDDINGS.names, _FIRST_COLUMNS):
        raise InputError(
            f"The table {name} exists and does not hold embeddings, so it is left alone."
        )


def save_table(session: Session, embeddings: Location, name: str) -> None:
    from owl2vec_spark.spark.shipping import spark_schema

    spark = resolve(session)
    try:
        rows = spark.read.schema(spark_schema(schemas.EMBEDDINGS)).parquet(embeddings.pattern)
        # Replacing the table would lose its format and grants, and Delta 3.3 refuses to.
        if spark.catalog.tableExists(name):
            rows.select(*spark.table(name).columns).write.insertInto(name, overwrite=True)
        else:
            rows.write.saveAsTable(name)
    except Exception as error:  # The class differs between versions of Spark.
        if "LOCATION_ALREADY_EXISTS" not in str(error):
            raise
        raise InputError(
            f"The vectors are in {embeddings}, but the table {name} was not saved: its folder "
            f"exists, and the catalog does not list it. {_FORGETS}"
        ) from error
    if isinstance(session, LazySession) and not is_connect(spark):
        in_memory = spark.conf.get("spark.sql.catalogImplementation") == "in-memory"
        if in_memory and name.count(".") < 2:
            log.warning("The table %s will not outlast this job. %s", name, _FORGETS)

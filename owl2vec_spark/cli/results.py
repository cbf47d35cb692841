"""The model that a command reads, and the table that it writes or prints."""

import sys
from argparse import Namespace

import pyarrow as pa

from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.spark.session import LazySession
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import inputs_of
from owl2vec_spark.storage.sheets import as_lines, check_sheet, write_table


class Results:
    """Checks the output before any work is done. `inputs` are the command's other files."""

    def __init__(self, arguments: Namespace, schema: pa.Schema, *inputs: str | None) -> None:
        self._spark = LazySession()
        self.model = OWL2VecModel.load(arguments.model, self._spark)
        self._output = self.place(arguments.output) if arguments.output else None
        if self._output:
            kind = f"an untouched output of `{arguments.command}`"
            sources = [*inputs, *inputs_of(self.model.manifest)]
            check_sheet(self._output, kind, schema.names.__eq__, sources)

    def place(self, path: str) -> Location:
        return Location.of(path, self._spark)

    def write(self, table: pa.Table) -> None:
        if self._output:
            write_table(table, self._output)
            print(self._output)
        else:
            sys.stdout.writelines(piece.decode() for piece in as_lines(table, "\t", "\n"))

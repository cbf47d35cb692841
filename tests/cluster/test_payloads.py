import pyarrow as pa
import pytest

from owl2vec_spark.spark.shipping import collect, to_dataframe
from tests.cluster.payloads import check_large_payload

TABLE = pa.table(
    {
        "text": ["größe", None, "NaN"],
        "number": [2**62 + 1, None, 0],
        "bytes": [b"\0\xff", b"", None],
        "vector": pa.array([[0.5, 1], None, []], pa.list_(pa.float32())),
    }
)


@pytest.mark.parametrize("table", [TABLE, TABLE.slice(1), TABLE.slice(0, 0)], ids=len)
def test_a_table_comes_back_as_it_went(session, table):
    frame = to_dataframe(session, table)
    assert [row.asDict() for row in frame.collect()] == table.to_pylist()
    assert collect(frame, table.schema).equals(table)


@pytest.mark.slow
def test_a_payload_of_over_128_mb_reaches_each_task(session):
    check_large_payload(session)

"""Files on S3, served by moto on loopback."""

import gzip
import os

import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from helpers import assert_same, refused, sample
from pyarrow import fs

import fastroc
from fastroc import list_files

pytestmark = pytest.mark.slow

moto_server = pytest.importorskip("moto.server")

DATA = sample(300_000, dtype="float64")
TABLE = pa.table(DATA)


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """Gives the URI of a key. Each has an endpoint and a region, or PyArrow would ask AWS for them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
        server = moto_server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        endpoint = f"127.0.0.1:{server.get_host_and_port()[1]}"
        patch.setenv("AWS_ENDPOINT_URL", f"http://{endpoint}")
        system = fs.S3FileSystem(
            endpoint_override=endpoint, scheme="http", region="us-east-1", allow_bucket_creation=True
        )
        system.create_dir("bucket")
        fill(system, tmp_path_factory.mktemp("state") / "state")
        yield lambda key, user="": f"s3://{user}bucket/{key}?endpoint_override={endpoint}&scheme=http&region=us-east-1"
        server.stop()


def fill(system, scratch):
    """Put the objects that several tests read into the bucket."""

    def put(key, content):
        with system.open_output_stream(f"bucket/{key}", compression=None) as stream:
            stream.write(content)

    pq.write_table(TABLE, "bucket/one file.parquet", filesystem=system, row_group_size=100_000)
    pq.write_to_dataset(TABLE, "bucket/hive", ["g"], filesystem=system)
    put("hive/_SUCCESS", b"")
    text = pa.BufferOutputStream()
    pa.csv.write_csv(TABLE, text)
    put("a.csv.gz", gzip.compress(text.getvalue(), 1))
    fastroc.Accumulator().update("y", "s", data=DATA, by="g").save(scratch)
    put("state", scratch.read_bytes())
    put("cut/a.parquet", b"PAR1" + bytes(100))
    put("delta/_delta_log/0.json", b"{}")
    pq.write_table(TABLE[:10], "bucket/delta/day=1/a.parquet", filesystem=system)


@pytest.mark.parametrize(
    "key",
    [
        "one file.parquet",
        "hive",
        "hive/",
        "hive/g=[0-4]/*",
        "h?ve/**/*.parquet",
        "a.csv.gz",
        "state",
    ],
)
def test_remote_equals_local(s3, key):
    assert_same(fastroc.evaluate("y", "s", data=s3(key), by="g"), fastroc.evaluate("y", "s", data=DATA, by="g"))


def test_a_glob_selects(s3):
    assert list(fastroc.evaluate("y", "s", data=[s3("hive/g=[!0-2]/*.parquet"), s3("hive/g=0")], by="g")) == [0, 3, 4]


def test_a_state_loads(s3):
    assert fastroc.Accumulator.load(s3("state")).result().overall.rows == len(TABLE)


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("absent", ["s3://bucket/absent"]),
        ("hive/*.csv", ["s3://bucket/hive/*.csv"]),
        ("cut", ["s3://bucket/cut/a.parquet"]),
        ("delta", ["Delta"]),
        ("delta/day=1", ["Delta"]),
        ("delta/*/*.parquet", ["Delta"]),
    ],
)
def test_refusals(s3, key, words):
    with refused(*words):
        fastroc.roc_auc("y", "s", data=s3(key))


@pytest.mark.parametrize("key", ["absent", "cut", "hive"])
def test_keys_in_a_uri_stay_out_of_messages(s3, key):
    with refused(key) as error:
        fastroc.roc_auc("y", "absent", data=s3(key, "dummy:made-up-secret@"))
    assert "made-up-secret" not in str(error.value)


def put(s3, key, content):
    system, bucket = fs.FileSystem.from_uri(s3(""))
    with system.open_output_stream(f"{bucket}/{key}", compression=None) as stream:
        stream.write(content)


RIGHT = b"y,s\n0,1\n1,2\n"
WRONG = b"y,s\n0,2\n1,1\n"


def figures(data):
    result = fastroc.evaluate("y", "s", data=data)
    return result.rows, result.auc


@pytest.mark.parametrize(
    ("name", "other"), [("run#2", "run"), ("t=1%3A2", "t=1:2"), ("run[1]", "run1"), ("é東", "e"), ("a+b", "a b")]
)
@pytest.mark.parametrize("form", ["{}/", "{}/a.csv", "{}/*.csv", "../*/{}/a.csv"])
def test_a_key_is_taken_as_written(s3, name, other, form):
    put(s3, f"keys/x/{name}/a.csv", RIGHT)
    put(s3, f"keys/x/{other}/a.csv", WRONG)
    assert figures(s3(("keys/x/" + form.format(name)).replace("x/../", ""))) == (2, 1)


def test_an_object_is_read_once(s3):
    keys = "hive", "hive/g=1/", "hive/*/*.parquet"
    assert figures([*map(s3, keys), s3("hive/g=2", "dummy:dummy@")])[0] == len(TABLE)


def test_an_identity_is_the_same_by_every_way_and_changes_with_the_object(s3):
    put(s3, "same/a.csv", RIGHT)
    ways = s3("same"), s3("same/a.csv"), s3("same/*.csv", "other:secret@")
    (identity,) = {list_files([way])[0].identity for way in ways}
    put(s3, "same/a.csv", RIGHT + b"1,3\n")
    assert list_files(ways)[0].identity != identity


def test_a_listing_makes_no_request_for_each_file(s3, caplog):
    def requests(files):
        for i in range(files):
            put(s3, f"many{files}/day={i}/part-0.csv", RIGHT)
        caplog.clear()
        with caplog.at_level("INFO", "werkzeug"):
            assert len(list_files([s3(f"many{files}")])) == files
        return len(caplog.records)

    assert requests(30) <= requests(2) + 2  # The server logs a request after answering it.


@pytest.mark.parametrize("count", [1, 6])
def test_an_object_that_is_written_after_the_listing(s3, count):
    for i in range(count):
        put(s3, f"changing{count}/{i}.csv", RIGHT)
    files = list_files([s3(f"changing{count}")])
    assert figures(files) == (2 * count, 1)
    put(s3, f"changing{count}/0.csv", WRONG + b"1,0\n")
    with refused("0.csv", "changed"):
        figures(files)


@pytest.mark.parametrize("key", ["delta/2027/01", "delta/2027/01/a.parquet", "delta/2027/*/*.parquet"])
def test_a_table_is_found_above_any_folder(s3, key):
    put(s3, "delta/2027/01/a.parquet", b"")
    with refused("Delta"):
        figures(s3(key))


def test_spark_lists_the_valid_objects(s3):
    put(s3, "job/part-0-tid-1-a.csv", WRONG)
    put(s3, "job/part-0-tid-2-a.csv", RIGHT)
    put(s3, "job/_committed_2", b'{"added":["part-0-tid-2-a.csv"],"removed":["part-0-tid-1-a.csv"]}')
    assert figures(s3("job")) == figures([s3(f"job/part-0-tid-{i}-a.csv") for i in (1, 2)]) == (2, 1)
    system, _ = fs.FileSystem.from_uri(s3(""))
    assert figures(ds.dataset("bucket/job", format="csv", filesystem=system)) == (2, 1)
    put(s3, "sink/x/a.csv", RIGHT)
    put(s3, "sink/x/b.csv", WRONG)
    put(s3, "sink/_spark_metadata/0", b'v1\n{"path":"s3a://bucket/sink/x/a.csv","action":"add"}')
    assert figures(s3("sink")) == figures(s3("sink/x/*")) == (2, 1)


@pytest.mark.parametrize("key", ["absent", "cut", "hive", "hive/*/*", "delta"])
@pytest.mark.parametrize("parameter", ["session_token=made-up-secret", "session_token=ab/made-up-secret"])
def test_parameters_stay_out_of_messages(s3, key, parameter):
    with refused(f"s3://bucket/{key}") as error:
        fastroc.roc_auc("y", "absent", data=f"{s3(key)}&{parameter}")
    assert "made-up-secret" not in str(error.value)


def test_a_remote_output_is_refused(s3):
    with refused("local path"):
        fastroc.Accumulator().update([0, 1], [0, 1]).save(s3("saved"))


def test_an_unknown_scheme_is_refused():
    with refused("nonesuch://"):
        fastroc.roc_auc("y", "s", data="nonesuch://bucket/a.parquet")


def test_many_row_groups_take_few_requests(s3, caplog):
    content = pa.BufferOutputStream()
    pq.write_table(TABLE, content, row_group_size=3000)
    put(s3, "row groups.parquet", content.getvalue())
    caplog.clear()
    with caplog.at_level("INFO", "werkzeug"):
        assert figures(s3("row groups.parquet")) == figures(DATA)
    assert 0 < sum("GET /bucket/row" in record.getMessage() for record in caplog.records) < 10

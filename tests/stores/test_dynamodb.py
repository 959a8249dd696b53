from contextlib import closing

import pytest

from erstwhile._errors import InvalidInput, OutcomeUnknown, StoreError, Unavailable
from erstwhile.stores import DynamoDBStore, open_store
from tests.services.fixtures import shared
from tests.services.processes import fresh_name, with_options


def make_table(client, *keys):
    name = fresh_name()
    client.create_table(
        TableName=name,
        KeySchema=[{"AttributeName": key, "KeyType": kind} for key, kind in zip(keys, ("HASH", "RANGE"), strict=False)],
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in keys],
        BillingMode="PAY_PER_REQUEST",
    )
    return name


def test_it_shares_a_callers_table_and_text_is_readable():
    client = shared("dynamodb").client()
    table = make_table(client, "pk", "sk")
    client.put_item(TableName=table, Item={"pk": {"S": "order#1"}, "sk": {"S": "a"}})
    with closing(DynamoDBStore(client, table=table)) as store:
        store.commit("p", {"a": "白露".encode()}, expect=None)
        assert list(store.partitions()) == ["p"]
    assert client.get_item(TableName=table, Key={"pk": {"S": "erstwhile:p"}, "sk": {"S": "a"}})["Item"]["v"] == {
        "S": "白露"
    }
    assert isinstance(open_store(client), DynamoDBStore)


def test_a_table_with_other_keys_is_named():
    server = shared("dynamodb")
    with (
        closing(open_store(server.table_url(make_table(server.client(), "pk")))) as store,
        pytest.raises(StoreError, match="keys pk and sk"),
    ):
        store.commit("p", {"head": b"1"}, expect=None)


def test_endless_throttling_ends_as_unavailable():
    with (
        closing(open_store(with_options(shared("dynamodb").table_url("throttled"), timeout=0.5))) as store,
        pytest.raises(Unavailable, match="Throughput") as raised,
    ):
        store.commit("p", {"head": b"1"}, expect=None)
    assert not isinstance(raised.value, OutcomeUnknown)


def test_a_missing_permission_lists_the_actions():
    with closing(open_store(shared("dynamodb").table_url("denied"))) as store:
        (finding,) = store.check()
    assert finding.level == "failure"
    assert "ConditionCheckItem" in finding.detail


def test_a_missing_region_is_named(monkeypatch, tmp_path):
    url = shared("dynamodb").url.replace("region=eu-north-1&", "")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    for name in ("AWS_DEFAULT_REGION", "AWS_REGION"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InvalidInput, match="region"):
        open_store(url)

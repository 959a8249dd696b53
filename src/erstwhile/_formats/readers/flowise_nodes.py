"""What Flowise's memory nodes keep in Redis, Upstash, MongoDB and DynamoDB. It is only read.

Each function yields a session's id and its stored messages, oldest first.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeAlias
from urllib.parse import parse_qsl

from erstwhile._errors import InvalidInput, MissingExtra
from erstwhile._formats.json_stream import as_array, as_name, as_object, loaded
from erstwhile._formats.model import Tally
from erstwhile.stores._remote import refused, unavailable
from erstwhile.stores._urls import Address

Session: TypeAlias = tuple[str, Sequence[Any]]


def redis_sessions(url: str, tally: Tally) -> Iterator[Session]:
    try:
        import redis
    except ImportError as error:
        raise MissingExtra.named("redis", "Reading Flowise's Redis") from error
    address = Address.of("Redis", url, None, None)
    scheme, _, rest = address.url.partition("://")
    kind: Any = redis.RedisCluster if scheme.endswith("+cluster") else redis.Redis
    plain_url = f"{scheme.removesuffix('+cluster').replace('valkey', 'redis')}://{rest}"
    try:
        client = kind.from_url(plain_url, socket_timeout=address.timeout, socket_connect_timeout=address.timeout)
        with closing(client):
            yield from _lists(client.scan_iter(count=1000, _type="list"), client.lrange, tally)
    except (redis.RedisError, redis.exceptions.RedisClusterException, OSError, ValueError) as error:
        raise unavailable(address, error) from address.cause(error)


def upstash_sessions(url: str, tally: Tally) -> Iterator[Session]:
    try:
        from erstwhile.stores._upstash import Connection
    except ImportError as error:
        raise MissingExtra.named("upstash", "Reading Flowise's Upstash database") from error
    with closing(Connection(url)) as upstash:
        yield from _lists(upstash.keys("TYPE", "list"), lambda *span: upstash.send(["LRANGE", *span]), tally)


def _lists(keys: Iterable[Any], lrange: Callable[[Any, int, int], list[Any]], tally: Tally) -> Iterator[Session]:
    for key in sorted(set(keys)):
        # The database may hold other lists, such as a queue, so look at a little of one before reading it all.
        if not any("data" in as_object(item) and "type" in item for item in map(loaded, lrange(key, -3, -1))):
            tally.skip("list that is not a chat")
            continue
        name = key.decode("utf-8", "replace") if isinstance(key, bytes) else key
        yield name, [loaded(item) for item in reversed(lrange(key, 0, -1))]


def mongodb_sessions(url: str, collection: str | None) -> Iterator[Session]:
    try:
        import pymongo
    except ImportError as error:
        raise MissingExtra.named("mongodb", "Reading Flowise's MongoDB database") from error
    address = Address.of("MongoDB", url, None, None)
    wait = round(address.timeout * 1000)
    try:
        client: Any = pymongo.MongoClient(address.url, tz_aware=True, serverSelectionTimeoutMS=wait)
        with client:
            database = client.get_default_database("-")
            if database.name == "-":
                raise InvalidInput("The MongoDB URL names no database. Write it as mongodb://HOST/DATABASE.")
            shape = {"sessionId": {"$exists": True}, "messages": {"$type": "array"}}
            for name in [collection] if collection else sorted(database.list_collection_names()):
                # A cursor would time out while a long import works through one batch.
                for found in list(database[name].find(shape, {"_id": 1}).sort("_id")):
                    document = database[name].find_one(found) or {}
                    yield as_name(document.get("sessionId")), list(as_array(document.get("messages")))
    except InvalidInput:
        raise
    except (pymongo.errors.PyMongoError, ValueError) as error:
        raise unavailable(address, error) from address.cause(error)


def dynamodb_sessions(url: str, tally: Tally) -> Iterator[Session]:
    try:
        import boto3
        from boto3.dynamodb.types import TypeDeserializer
        from botocore import config, exceptions
    except ImportError as error:
        raise MissingExtra.named("dynamodb", "Reading Flowise's DynamoDB table") from error
    address = Address.of("DynamoDB", url, None, None)
    table, _, query = address.url.partition("://")[2].partition("?")
    table, options = table.rstrip("/"), dict(parse_qsl(query))
    if not table or options.keys() - {"region", "profile", "endpoint"}:
        raise InvalidInput("Write the URL as dynamodb://TABLE, with the options region, profile and endpoint.")
    limits = config.Config(connect_timeout=address.timeout, read_timeout=address.timeout, retries={"max_attempts": 3})
    try:
        session = boto3.Session(region_name=options.get("region"), profile_name=options.get("profile"))
        with closing(session.client("dynamodb", endpoint_url=options.get("endpoint"), config=limits)) as client:
            schema = client.describe_table(TableName=table)["Table"]["KeySchema"]
            key = next(part["AttributeName"] for part in schema if part["KeyType"] == "HASH")
            for page in client.get_paginator("scan").paginate(TableName=table, ConsistentRead=True):
                for raw in page["Items"]:
                    item: Any = TypeDeserializer().deserialize({"M": raw})
                    if isinstance(item.get("messages"), list):
                        yield str(item[key]), [_from_item(as_object(entry)) for entry in item["messages"]]
                    else:
                        tally.skip("item that is not a chat")
    except exceptions.ClientError as error:
        remedy = "Check the table's name and region, and that the role may DescribeTable and Scan."
        raise refused(address, error, remedy) from address.cause(error)
    except (exceptions.BotoCoreError, ValueError) as error:
        raise unavailable(address, error) from address.cause(error)


def _from_item(entry: Any) -> dict[str, Any]:
    return {"type": entry.get("type"), "data": {"content": entry.get("text"), "role": entry.get("role")}}

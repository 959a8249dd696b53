"""Rows written to each database as format 1 lays them out, without the stores' own code. Each gives the URL."""

import base64
import sqlite3
from contextlib import closing

from tests.services.fixtures import shared
from tests.services.processes import fresh_name, with_options


def rows_of(database):
    """(partition, key, value), where a value that is text without NUL is a string."""
    with closing(sqlite3.connect(database)) as db:
        return [(*names, _readable(value)) for *names, value in db.execute("SELECT partition, key, value FROM rows")]


def _readable(value):
    try:
        return value if b"\0" in value else value.decode()
    except UnicodeDecodeError:
        return value


def postgres(rows):
    import psycopg

    url = shared("postgres").fresh_database()
    with psycopg.connect(url) as db:
        db.execute(
            'CREATE TABLE erstwhile_rows (partition text COLLATE "C" NOT NULL, key text COLLATE "C" NOT NULL,'
            " text text, data bytea, PRIMARY KEY (partition, key))"
        )
        both = [(*names, value, None) if isinstance(value, str) else (*names, None, value) for *names, value in rows]
        db.cursor().executemany("INSERT INTO erstwhile_rows VALUES (%s, %s, %s, %s)", both)
    return url


def redis(rows):
    """Upstash has the same layout."""
    server, prefix = shared("redis"), fresh_name()
    with server.client() as client:
        for partition, key, value in rows:
            text = value if isinstance(value, str) else "base64:" + base64.b64encode(value).decode()
            client.hset(f"{prefix}:{{{partition}}}:rows", key, text)
            client.zadd(f"{prefix}:{{{partition}}}:keys", {key: 0})
    return with_options(server.url, prefix=prefix)


def mongodb(rows):
    server, prefix = shared("mongodb"), fresh_name()
    with server.client() as client:
        documents = [{"_id": f"{partition}:{key}", "p": partition, "v": value} for partition, key, value in rows]
        client.memory[f"{prefix}_rows"].insert_many(documents)
    return with_options(server.url, prefix=prefix)


def dynamodb(rows):
    server, table = shared("dynamodb"), fresh_name()
    client = server.client()
    client.create_table(
        TableName=table,
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")],
        BillingMode="PAY_PER_REQUEST",
    )
    for partition, key, value in rows:
        stored = {"S" if isinstance(value, str) else "B": value}
        client.put_item(TableName=table, Item={"pk": {"S": f"erstwhile:{partition}"}, "sk": {"S": key}, "v": stored})
    return server.table_url(table)


ALL = (postgres, redis, mongodb, dynamodb)

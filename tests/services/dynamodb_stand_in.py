"""moto's DynamoDB, made as awkward as the real one. Usage: dynamodb_stand_in.py PORT

Requests run one at a time, because moto's transactions are not atomic under threads. A seeded share of them is
throttled, fails or meets a conflicting transaction, and reads come in short pages. A table whose name starts
with "throttled" is always throttled, and one that starts with "denied" may not be used.
"""

import base64
import copy
import io
import json
import logging
import random
import sys
import threading

from moto.dynamodb.models import Table
from moto.dynamodb.responses import DynamoResult
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.serving import run_simple

MOTO = create_backend_app("dynamodb")
DATA_CALLS = ("BatchGetItem", "Query", "Scan", "TransactWriteItems")
lock = threading.Lock()
chance = random.Random(7)


def shallow_copy(table, memo):
    copied = copy.copy(table)
    copied.items = copy.copy(table.items)
    copied.items.update((key, dict(rows)) for key, rows in table.items.items() if isinstance(rows, dict))
    return copied


def items_in_order(table):
    items = [item for rows in table.items.values() for item in (rows.values() if isinstance(rows, dict) else [rows])]
    return sorted(items, key=lambda item: (item.hash_key.value, item.range_key and item.range_key.value))


def as_json(reply, context, slowly=DynamoResult.execute_result):
    if not {"Items", "Responses"} & reply.result.keys():
        return slowly(reply, context)
    fields = {name: value for name, value in reply.result.items() if value is not None}
    return 200, {}, json.dumps(fields, default=lambda data: base64.b64encode(data).decode())


# For speed only: moto copies every item of a table for each transaction, and sorts and serialises slowly.
Table.__deepcopy__, Table.all_items, DynamoResult.execute_result = shallow_copy, items_in_order, as_json


def failure(kind, **more):
    return "400 Bad Request", {"__type": f"com.amazonaws.dynamodb.v20120810#{kind}", "message": kind, **more}


def table_of(request):
    if "TransactItems" in request:
        request = next(iter(request["TransactItems"][0].values()))
    return request.get("TableName") or next(iter(request.get("RequestItems", [""])))


def injected(operation, request):
    if table_of(request).startswith("denied"):
        return failure("AccessDeniedException")
    if operation not in DATA_CALLS:
        return None
    if operation != "TransactWriteItems" and "true" not in json.dumps(request).partition('"ConsistentRead":')[2][:6]:
        return failure("ValidationException")  # The real one would answer, perhaps with old rows.
    if table_of(request).startswith("throttled") or chance.random() < 0.03:
        return failure("ProvisionedThroughputExceededException")
    if operation != "TransactWriteItems" and chance.random() < 0.01:
        return "500 Internal Server Error", failure("InternalServerError")[1]
    if operation == "TransactWriteItems" and chance.random() < 0.1:
        reasons = [{"Code": "None"} for _ in request["TransactItems"]]
        chance.choice(reasons)["Code"] = chance.choice(["TransactionConflict", "ThrottlingError"])
        return failure("TransactionCanceledException", CancellationReasons=reasons)
    return None


def forward(environ, request):
    body, statuses = json.dumps(request).encode(), []
    environ = environ | {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    reply = b"".join(MOTO(environ, lambda status, headers: statuses.append(status)))
    return statuses[0], json.loads(reply or b"{}")


def answer(environ, operation, request):
    held_back = {}
    if operation in ("Query", "Scan"):
        request["Limit"] = min(request.get("Limit", 1000), chance.choice([3, 200, 1000, 1000]))
    elif operation == "BatchGetItem" and chance.random() < 0.1:
        ((table, wanted),) = request["RequestItems"].items()
        half = (len(wanted["Keys"]) + 1) // 2
        if wanted["Keys"][half:]:
            held_back = {table: wanted | {"Keys": wanted["Keys"][half:]}}
            wanted["Keys"] = wanted["Keys"][:half]
    status, reply = forward(environ, request)
    for table, wanted in held_back.items():
        if status.startswith("200"):
            reply["UnprocessedKeys"].setdefault(table, wanted | {"Keys": []})["Keys"] += wanted["Keys"]
    return status, reply


def application(environ, start):
    operation = environ.get("HTTP_X_AMZ_TARGET", "").rpartition(".")[2]
    request = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
    with lock:
        status, reply = injected(operation, request) or answer(environ, operation, request)
    body = json.dumps(reply).encode()
    start(status, [("Content-Type", "application/x-amz-json-1.0"), ("Content-Length", str(len(body)))])
    return [body]


if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    run_simple("127.0.0.1", int(sys.argv[1]), application, threaded=True)

"""DynamoDB: one table, consistent reads, and one transaction for each commit."""

import os
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl

import boto3
from botocore import exceptions
from botocore.config import Config

from erstwhile._errors import InvalidInput, StoreError
from erstwhile._ports import HEAD
from erstwhile._types import Finding
from erstwhile.stores._remote import Deadline, RemoteStore, as_text, conflict, outcome_unknown, refused, unavailable
from erstwhile.stores._urls import Address

_DEFAULT_TABLE = "erstwhile"
_KEYS_PER_GET = 100
_CREATION_SECONDS = 120
_KEY_SCHEMA = [{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}]
_KEY_TYPES = [{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")]
_OTHER_KEYS = "Name a table with the string keys pk and sk, or one that does not exist yet."
# The request was not carried out, and may be once the table is less busy.
_BUSY = {
    "ProvisionedThroughputExceeded",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "ThrottlingError",
    "ThrottlingException",
    "TransactionConflict",
    "TransactionConflictException",
}
_NOT_SENT = (exceptions.EndpointConnectionError, exceptions.ConnectTimeoutError, exceptions.ProxyConnectionError)
_ACTIONS = "BatchGetItem, Query, Scan, PutItem, DeleteItem, ConditionCheckItem, DescribeTable"
_CREDENTIALS = "Give AWS credentials in the usual ways, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."


class _NoTable(StoreError):
    """The table has not been made yet, or is still being made."""


class DynamoDBStore(RemoteStore):
    """Keeps memory in a table with the string keys `pk` and `sk`, and makes the table if it is missing.

    Takes `dynamodb://TABLE?region=…&profile=…&endpoint=…`, or boto3's DynamoDB client.
    """

    def __init__(
        self, target: object, *, table: str | None = None, prefix: str | None = None, timeout: float | None = None
    ) -> None:
        self._address = Address.of("DynamoDB", target, prefix, timeout)
        named, _, query = self._address.url.partition("://")[2].partition("?")
        self._table = table or named.rstrip("/") or _DEFAULT_TABLE
        if not re.fullmatch(r"[\w.-]{3,255}", self._table, re.ASCII):
            raise InvalidInput(f"A DynamoDB table's name is 3 to 255 letters, digits, '_', '.' or '-'. {_CREDENTIALS}")
        service = getattr(getattr(getattr(target, "meta", None), "service_model", None), "service_name", None)
        if not isinstance(target, str) and service != "dynamodb":
            raise InvalidInput('DynamoDBStore takes a URL, or the client that boto3.client("dynamodb") gives.')
        self._options = dict(parse_qsl(query))
        self._client: Any = self._connect(self._options) if isinstance(target, str) else target
        self._process = os.getpid()
        self._prepared = False

    def get(self, partition: str, keys: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        wanted = [self._key(partition, key) for key in dict.fromkeys(keys)]
        deadline = Deadline(self._address.timeout)
        while wanted:
            asked, wanted = wanted[:_KEYS_PER_GET], wanted[_KEYS_PER_GET:]
            reply = self._read("batch_get_item", RequestItems={self._table: {"Keys": asked, "ConsistentRead": True}})
            found.update(map(_row, reply.get("Responses", {}).get(self._table, [])))
            left = reply.get("UnprocessedKeys", {}).get(self._table, {}).get("Keys", [])
            if len(left) < len(asked):
                deadline = Deadline(self._address.timeout)
            if left and not deadline.pause():
                raise unavailable(self._address, "reads are throttled")
            wanted += left
        return found

    def scan(
        self, partition: str, start: str, stop: str, *, limit: int, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        # BETWEEN takes no empty bound and includes both. No key holds "!" or "~".
        low, high = start or "!", stop and f"{stop[:-1]}{chr(ord(stop[-1]) - 1)}~"
        request: dict[str, Any] = {
            "TableName": self._table,
            "KeyConditionExpression": "pk = :pk AND sk BETWEEN :low AND :high",
            "ExpressionAttributeValues": {":pk": self._pk(partition), ":low": {"S": low}, ":high": {"S": high}},
            "ScanIndexForward": not reverse,
            "ConsistentRead": True,
        }
        rows: list[tuple[str, bytes]] = []
        while low <= high and len(rows) < limit:
            reply = self._read("query", Limit=min(limit - len(rows), 1_000_000), **request)
            rows.extend(map(_row, reply.get("Items", [])))
            if "LastEvaluatedKey" not in reply:
                break
            request["ExclusiveStartKey"] = reply["LastEvaluatedKey"]
        return rows

    def commit(self, partition: str, writes: Mapping[str, bytes | None], *, expect: bytes | None) -> None:
        guard: dict[str, Any] = {"ConditionExpression": "attribute_not_exists(pk)"}
        if expect is not None:
            guard = {"ConditionExpression": "v = :head", "ExpressionAttributeValues": {":head": _stored(expect)}}
        actions = [self._action(partition, key, value, guard if key == HEAD else {}) for key, value in writes.items()]
        if HEAD not in writes:
            actions.append({"ConditionCheck": {"TableName": self._table, "Key": self._key(partition, HEAD), **guard}})
        if not self._prepared:
            self._prepare_table()
        self._call("transact_write_items", TransactItems=actions)

    def partitions(self) -> Iterator[str]:
        ours = f"{self._address.prefix}:"
        request: dict[str, Any] = {"TableName": self._table, "ProjectionExpression": "pk", "ConsistentRead": True}
        seen: set[str] = set()
        while True:
            reply = self._read("scan", **request)
            names = {item["pk"].get("S", "") for item in reply.get("Items", []) if "pk" in item} - seen
            seen |= names
            yield from (name.removeprefix(ours) for name in names if name.startswith(ours))
            if "LastEvaluatedKey" not in reply:
                return
            request["ExclusiveStartKey"] = reply["LastEvaluatedKey"]

    def scrub(self) -> None:
        """Nothing to do: DynamoDB gives no control over its storage."""

    def close(self) -> None:
        if self._address.url:
            self._client.close()

    def _connect(self, options: dict[str, str]) -> Any:
        if options.keys() - {"region", "profile", "endpoint"}:
            raise InvalidInput("A DynamoDB URL takes the options region, profile, endpoint, prefix and timeout.")
        timeout = self._address.timeout
        config = Config(
            connect_timeout=timeout, read_timeout=timeout, retries={"total_max_attempts": 1}, max_pool_connections=50
        )
        try:
            session = boto3.Session(profile_name=options.get("profile"), region_name=options.get("region"))
            return session.client("dynamodb", endpoint_url=options.get("endpoint"), config=config)
        except exceptions.NoRegionError:
            raise InvalidInput(
                "DynamoDB needs a region. Add ?region=… to the URL, or set AWS_DEFAULT_REGION."
            ) from None
        except (exceptions.BotoCoreError, ValueError) as error:
            raise InvalidInput(f"The URL of {self._address} can't be used ({self._address.clean(error)}).") from None

    def _pk(self, partition: str) -> dict[str, str]:
        return {"S": f"{self._address.prefix}:{partition}"}

    def _key(self, partition: str, key: str) -> dict[str, Any]:
        return {"pk": self._pk(partition), "sk": {"S": key}}

    def _action(self, partition: str, key: str, value: bytes | None, guard: dict[str, Any]) -> dict[str, Any]:
        if value is None:
            return {"Delete": {"TableName": self._table, "Key": self._key(partition, key), **guard}}
        return {"Put": {"TableName": self._table, "Item": self._key(partition, key) | {"v": _stored(value)}, **guard}}

    def _read(self, operation: str, **request: Any) -> Any:
        try:
            return self._call(operation, **request)
        except _NoTable:
            return {}

    def _call(self, operation: str, **request: Any) -> Any:
        if self._address.url and self._process != os.getpid():  # The parent still uses the sockets that were forked.
            self._client, self._process = self._connect(self._options), os.getpid()
        deadline = Deadline(self._address.timeout)
        writes = operation == "transact_write_items"
        while True:
            if writes:  # Makes it harmless when a caller's client sends the request again.
                request["ClientRequestToken"] = uuid.uuid4().hex
            try:
                return getattr(self._client, operation)(**request)
            except exceptions.ClientError as error:
                codes = _codes(error)
                if "ConditionalCheckFailed" in codes:
                    raise conflict() from None
                # A read that meets a server error is sent again, as AWS advises. The journal sees to a write.
                again = codes & _BUSY or (not writes and _is_server_error(error))
                if not (again and deadline.pause()):
                    raise self._translate(error, writes=writes) from error
            except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
                if not writes and isinstance(error, exceptions.ConnectionClosedError) and deadline.pause():
                    continue  # The other end had dropped an idle connection.
                sent = writes and not (self._address.url and isinstance(error, _NOT_SENT))
                raise (outcome_unknown if sent else unavailable)(self._address, error) from error
            except exceptions.BotoCoreError as error:
                raise refused(self._address, error, _CREDENTIALS if "redential" in str(error) else "") from error

    def _translate(self, error: exceptions.ClientError, *, writes: bool) -> StoreError:
        codes = _codes(error)
        if codes & {"ResourceNotFoundException", "ResourceInUseException"}:
            return _NoTable(
                f"The DynamoDB table {self._table} is missing or not ready. Open the store again to make it."
            )
        if codes & _BUSY:
            return unavailable(self._address, error)
        if "TransactionInProgressException" in codes or _is_server_error(error):
            return (outcome_unknown if writes else unavailable)(self._address, error)
        if "AccessDeniedException" in codes:
            remedy = f"On the table {self._table}, allow {_ACTIONS}, and CreateTable until it exists."
        elif codes & {"UnrecognizedClientException", "InvalidSignatureException", "ExpiredTokenException"}:
            return refused(self._address, min(codes), _CREDENTIALS)  # AWS's own words can quote a session token.
        else:
            remedy = _OTHER_KEYS if "schema" in str(error) else ""
        return refused(self._address, error, remedy)

    def _prepare_table(self) -> None:
        table = self._described()
        if not table:
            self._read(  # Another process may be making it too.
                "create_table",
                TableName=self._table,
                KeySchema=_KEY_SCHEMA,
                AttributeDefinitions=_KEY_TYPES,
                BillingMode="PAY_PER_REQUEST",
            )
        elif table["KeySchema"] != _KEY_SCHEMA or any(key not in table["AttributeDefinitions"] for key in _KEY_TYPES):
            raise refused(self._address, "the table has other keys", _OTHER_KEYS)
        deadline = Deadline(_CREATION_SECONDS)
        while table.get("TableStatus", "CREATING") == "CREATING":
            if not deadline.pause():
                raise unavailable(self._address, "the table is still being made")
            table = self._described()
        self._prepared = True

    def _described(self) -> Any:
        return self._read("describe_table", TableName=self._table).get("Table", {})

    def _settings(self) -> Iterator[Finding]:
        if self._described().get("Replicas"):
            detail = "This is a global table. Write in one region only, or simultaneous writes overwrite each other."
            yield Finding("warning", "durability", detail)
        else:
            yield Finding("ok", "durability", f"the table {self._table} is in one region, and reads are consistent")


def _codes(error: exceptions.ClientError) -> set[str]:
    response: Any = error.response
    reasons = [response.get("Error", {}), *response.get("CancellationReasons", [])]
    return {reason["Code"] for reason in reasons if reason.get("Code") not in (None, "None")}


def _is_server_error(error: exceptions.ClientError) -> bool:
    return bool(error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500)


def _stored(value: bytes) -> dict[str, str | bytes]:
    text = as_text(value)
    return {"B": value} if text is None else {"S": text}


def _row(item: dict[str, Any]) -> tuple[str, bytes]:
    value = item["v"]
    return item["sk"]["S"], value["S"].encode() if "S" in value else value["B"]

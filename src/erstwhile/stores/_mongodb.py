"""MongoDB: one collection, sharded by partition, and one transaction for each commit."""

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import pymongo
from bson import CodecOptions, ObjectId
from pymongo import DeleteMany, MongoClient, ReadPreference, ReplaceOne, UpdateOne, WriteConcern, errors
from pymongo.client_session import ClientSession
from pymongo.collection import Collection
from pymongo.database import Database
from pymongo.read_concern import ReadConcern

from erstwhile._errors import InvalidInput, StoreError
from erstwhile._ports import HEAD
from erstwhile._types import Finding
from erstwhile.stores._remote import Deadline, RemoteStore, as_text, conflict, outcome_unknown, refused, unavailable
from erstwhile.stores._urls import Address

Document: TypeAlias = dict[str, Any]

_log = logging.getLogger("erstwhile")
_PAGE = 5000
_DUPLICATE_KEY, _NAMESPACE_EXISTS, _UNAUTHORIZED, _WRITE_CONFLICT = 11000, 48, 13, 112
_LOGIN_FAILED = (18, 8000)
_ABANDONED_SECONDS = 2
_BY_ID = [("_id", 1)]  # Or the planner may try the index of the shard key, and read a whole partition.
_MAJORITY = WriteConcern("majority")
_STANDALONE = (
    "Transactions need a replica set, and one member is enough: "
    "start mongod with --replSet rs0, then run rs.initiate() once. Atlas is always one."
)


class MongoDBStore(RemoteStore):
    """Keeps memory in the collection `<prefix>_rows`. Takes a URL, a `MongoClient` or one of its databases.

    A document's `_id` is `<partition>:<key>`, so the one index that every collection has serves every read.
    """

    def __init__(
        self,
        target: str | MongoClient[Any] | Database[Any],
        *,
        prefix: str | None = None,
        timeout: float | None = None,
    ) -> None:
        if not isinstance(target, str | MongoClient | Database):
            raise InvalidInput("MongoDBStore takes a URL, or pymongo's synchronous MongoClient or Database.")
        self._address = Address.of("MongoDB", target, prefix, timeout)
        self._application = f"erstwhile-store-{self._address.prefix}"
        source = self._connect() if isinstance(target, str) else target
        try:
            database = source if isinstance(source, Database) else source.get_default_database("erstwhile")
        except errors.InvalidName as error:
            raise InvalidInput(f"The database name in the URL can't be used ({self._address.clean(error)}).") from None
        self._client: MongoClient[Any] = database.client
        self._rows: Collection[Document] = database.get_collection(
            f"{self._address.prefix}_rows", CodecOptions(), ReadPreference.PRIMARY, _MAJORITY, ReadConcern("majority")
        )
        self._sharded: bool | None = None
        self._created = False
        self._rescuing = threading.Lock()

    def get(self, partition: str, keys: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for first in range(0, len(keys), _PAGE):
            ids = [f"{partition}:{key}" for key in keys[first : first + _PAGE]]
            found.update(self._find(partition, {"$in": ids}, limit=len(ids)))
        return found

    def scan(
        self, partition: str, start: str, stop: str, *, limit: int, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        if limit <= 0:
            return []
        between = {"$gte": f"{partition}:{start}", "$lt": f"{partition}:{stop}"}
        return self._find(partition, between, limit=limit, reverse=reverse)

    def commit(self, partition: str, writes: Mapping[str, bytes | None], *, expect: bytes | None) -> None:
        deadline = Deadline(self._address.timeout)
        patience = min(_ABANDONED_SECONDS, self._address.timeout) / 2
        with self._call():
            self._create()
            while (failure := self._transact(partition, writes, expect)) is not None:
                if not deadline.pause():
                    raise failure
                if getattr(failure, "code", None) == _WRITE_CONFLICT and deadline.spent > patience:
                    self._end_abandoned_transactions()

    def partitions(self) -> Iterator[str]:
        after = ""
        while True:
            # Each page ends by skipping the rest of its last partition: ";" sorts right after ":".
            with self._call():
                page = self._rows.find({"_id": {"$gt": after}}, {"p": 1}, sort=[("_id", 1)], limit=1000)
                names = list(dict.fromkeys(document["p"] for document in page))
            if not names:
                return
            yield from names
            after = f"{names[-1]};"

    def scrub(self) -> None:
        """Nothing to do: the oplog belongs to the whole server, and rolls over by itself."""

    def close(self) -> None:
        if self._address.url:
            with pymongo.timeout(self._address.timeout):
                self._client.close()

    def _connect(self) -> MongoClient[Any]:
        wait = int(self._address.timeout * 1000)
        try:
            return MongoClient(
                self._address.url,
                connect=False,
                appname=self._application,
                serverSelectionTimeoutMS=wait,
                connectTimeoutMS=wait,
                serverMonitoringMode="poll",  # Streaming leaves a server unused for 10 s after some errors.
            )
        except (errors.PyMongoError, ValueError, OSError) as error:
            raise InvalidInput(f"The URL of {self._address} can't be used ({self._address.clean(error)}).") from None

    def _find(self, partition: str, ids: Document, *, limit: int, reverse: bool = False) -> list[tuple[str, bytes]]:
        with self._call():
            cursor = self._rows.find(
                {"p": partition, "_id": ids},
                sort=[("_id", -1 if reverse else 1)],
                hint=_BY_ID,
                limit=limit,
                batch_size=min(limit + 1, 1_000_000),
            )
            rows = [(document["_id"][len(partition) + 1 :], document["v"]) for document in cursor]
        return [(key, value.encode() if isinstance(value, str) else value) for key, value in rows]

    def _transact(
        self, partition: str, writes: Mapping[str, bytes | None], expect: bytes | None
    ) -> errors.PyMongoError | None:
        """Try once. Gives the error if nothing was applied and another try may succeed."""
        operations, upserts = _operations(partition, writes, expect)
        with self._client.start_session(causal_consistency=False) as session:
            session.start_transaction(ReadConcern("local"), _MAJORITY, ReadPreference.PRIMARY)
            try:
                result = self._rows.bulk_write(operations, session=session)
            except errors.BulkWriteError as error:
                if any(failure["code"] == _DUPLICATE_KEY for failure in error.details["writeErrors"]):
                    raise conflict() from None
                raise
            except errors.PyMongoError as error:
                if error.has_error_label("TransientTransactionError") and not error.timeout:
                    return error
                raise
            if result.matched_count + result.upserted_count != upserts:
                raise conflict()
            return self._finish(session)

    def _finish(self, session: ClientSession) -> errors.PyMongoError | None:
        try:
            session.commit_transaction()
        except errors.PyMongoError as error:
            if isinstance(error, errors.OperationFailure) and error.has_error_label("TransientTransactionError"):
                return error
            raise outcome_unknown(self._address, _said(error)) from self._address.cause(error)
        return None

    def _end_abandoned_transactions(self) -> None:
        """A writer that dies inside its transaction would hold `head` for a minute. Ending one is always safe."""
        if not self._rescuing.acquire(blocking=False):
            return
        listing = {"$currentOp": {"allUsers": False, "idleSessions": True, "localOps": True}}
        abandoned = {
            "appName": self._application,
            "active": False,
            "transaction.timeInactiveMicros": {"$gt": _ABANDONED_SECONDS * 1_000_000},
        }
        try:
            sessions = [
                {"id": found["lsid"]["id"]} for found in self._client.admin.aggregate([listing, {"$match": abandoned}])
            ]
            if sessions:
                self._client.admin.command("killSessions", sessions)
                _log.warning("Ended %d MongoDB transactions whose writers had gone.", len(sessions))
        except errors.OperationFailure as error:
            _log.warning("Could not look for abandoned MongoDB transactions: %s", self._address.clean(_said(error)))
        finally:
            self._rescuing.release()

    def _create(self) -> None:
        if self._created:
            return
        database = self._rows.database.with_options(read_preference=ReadPreference.PRIMARY, write_concern=_MAJORITY)
        if not database.list_collection_names(filter={"name": self._rows.name}, authorizedCollections=True):
            try:
                if self._sharded:
                    self._client.admin.command("shardCollection", self._rows.full_name, key={"p": "hashed"})
                else:
                    database.command("create", self._rows.name, writeConcern=_MAJORITY.document)
            except errors.OperationFailure as error:
                if self._sharded and error.code in (_UNAUTHORIZED, *_LOGIN_FAILED):
                    _log.warning("%s", self._unsharded().detail)  # The first write makes it, on one shard.
                elif error.code != _NAMESPACE_EXISTS:
                    raise
        self._created = True

    @contextmanager
    def _call(self) -> Iterator[None]:
        try:
            with pymongo.timeout(self._address.timeout):
                if self._sharded is None:
                    hello = self._client.admin.command("hello")
                    if "setName" not in hello and hello.get("msg") != "isdbgrid":
                        raise refused(self._address, "it is a standalone server", _STANDALONE)
                    self._sharded = "setName" not in hello
                yield
        except errors.PyMongoError as error:
            raise self._translate(error) from self._address.cause(error)

    def _translate(self, error: errors.PyMongoError) -> StoreError:
        code = getattr(error, "code", None)
        if code in _LOGIN_FAILED:
            return refused(self._address, _said(error), "Check the user, password and authSource in the URL.")
        if code == _UNAUTHORIZED:
            remedy = f"The user needs the readWrite role on the database {self._rows.database.name}."
            return refused(self._address, "not authorized", remedy)  # The server's own words quote the command.
        passing = isinstance(error, errors.ConnectionFailure) or error.has_error_label("TransientTransactionError")
        # A member that is still starting offers no sessions, and the driver takes that for its configuration.
        passing = passing or (isinstance(error, errors.ConfigurationError) and "Sessions are not" in str(error))
        if passing or error.timeout or code in _SHARD_DOWN:
            return unavailable(self._address, _said(error))
        return refused(self._address, _said(error))

    def _settings(self) -> Iterator[Finding]:
        yield Finding("ok", "durability", "commits wait for a majority of the replica set")
        if self._sharded:
            with self._call():
                spread = self._client.config.collections.find_one({"_id": self._rows.full_name}) or {}
            sharded = spread.get("key") == {"p": "hashed"}
            yield Finding("ok", "sharding", "users are spread over the shards") if sharded else self._unsharded()

    def _unsharded(self) -> Finding:
        command = f'sh.shardCollection("{self._rows.full_name}", {{p: "hashed"}})'
        return Finding("warning", "sharding", f"All users are on one shard. Index p as hashed, and run {command}.")


# What mongos passes on when it can't reach a shard's primary.
_SHARD_DOWN = (6, 7, 89, 91, 133, 134, 189, 202, 262, 9001, 10107, 11600, 11602, 13435, 13436)


def _operations(partition: str, writes: Mapping[str, bytes | None], expect: bytes | None) -> tuple[list[Any], int]:
    """A commit's operations, and how many documents they match or insert if `head` is as expected.

    `head` is always written, if only to be deleted again, because transactions conflict only on what they write.
    """
    head = {"_id": f"{partition}:{HEAD}", "p": partition}
    after = writes.get(HEAD, expect)
    change = {"$set": {"v": _stored(after or b"-"), "turn": ObjectId()}}
    if expect is None:  # Matches nothing, so it inserts, which fails if there is a head.
        operations: list[Any] = [UpdateOne(head | {"v": {"$exists": False}}, change, upsert=True, hint=_BY_ID)]
    else:
        operations = [UpdateOne(head | {"v": _stored(expect)}, change, hint=_BY_ID)]
    deleted = [] if after is not None else [head["_id"]]
    for key, value in writes.items():
        if key != HEAD and value is None:
            deleted.append(f"{partition}:{key}")
        elif key != HEAD and value is not None:
            row = {"_id": f"{partition}:{key}", "p": partition}
            operations.append(ReplaceOne(row, row | {"v": _stored(value)}, upsert=True, hint=_BY_ID))
    upserts = len(operations)
    if deleted:
        operations.append(DeleteMany({"p": partition, "_id": {"$in": deleted}}, hint=_BY_ID))
    return operations, upserts


def _stored(value: bytes) -> str | bytes:
    return as_text(value) or value


def _said(error: errors.PyMongoError) -> str:
    """The server's own words, without the driver's dump of the operation or the topology."""
    if isinstance(error, errors.BulkWriteError):
        return "; ".join(str(failure.get("errmsg")) for failure in error.details["writeErrors"][:1])
    return str(error).partition(", full error:")[0].partition(" (configured timeouts")[0].partition(", Topology")[0]

"""The layout and scripts that Redis and Upstash share, so that either can read what the other wrote.

A partition is a hash of its rows and a sorted set of their keys. One hash tag keeps both on one node of a cluster.
"""

import base64
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Final

from erstwhile._ports import HEAD
from erstwhile.stores._remote import RemoteStore, as_text, conflict

_BINARY: Final = "base64:"
# A reply stops soon after this size: Upstash limits it, and Redis serves nobody else while a script runs.
_REPLY_BYTES: Final = 4_000_000
_PAGE: Final = 2000

_INTACT: Final = """
if redis.call('HLEN', KEYS[1]) ~= redis.call('ZCARD', KEYS[2]) then
  return redis.error_reply('EVICTED ' .. KEYS[1] .. ' does not match ' .. KEYS[2])
end"""

GET: Final = f"""
local values, size = {{}}, 0
for i = 1, #ARGV do
  values[i] = redis.call('HGET', KEYS[1], ARGV[i]) or ''
  size = size + #values[i]
  if size > {_REPLY_BYTES} then break end
end
return values"""

# The first element says whether the reply was cut short.
SCAN: Final = f"""{_INTACT}
local keys
if ARGV[4] == 'reverse' then
  keys = redis.call('ZREVRANGEBYLEX', KEYS[2], ARGV[2], ARGV[1], 'LIMIT', 0, ARGV[3])
else
  keys = redis.call('ZRANGEBYLEX', KEYS[2], ARGV[1], ARGV[2], 'LIMIT', 0, ARGV[3])
end
local rows, size = {{0}}, 0
for i = 1, #keys do
  local value = redis.call('HGET', KEYS[1], keys[i])
  rows[2 * i], rows[2 * i + 1] = keys[i], value
  size = size + #value
  if size > {_REPLY_BYTES} then rows[1] = 1 break end
end
return rows"""

# A script is not rolled back, so all that can fail comes first. A full server refuses only a script's first write.
COMMIT: Final = f"""{_INTACT}
if (redis.call('HGET', KEYS[1], '{HEAD}') or '') ~= ARGV[1] then return 0 end
local rows, members, deleted = {{}}, {{}}, {{}}
for i = 2, #ARGV, 2 do
  if ARGV[i + 1] == '' then
    deleted[#deleted + 1] = ARGV[i]
  else
    local n = #rows
    rows[n + 1], rows[n + 2], members[n + 1], members[n + 2] = ARGV[i], ARGV[i + 1], 0, ARGV[i]
  end
end
-- permissions
if #rows > 0 then
  redis.call('HSET', KEYS[1], unpack(rows))
  redis.call('ZADD', KEYS[2], unpack(members))
end
if #deleted > 0 then
  redis.call('HDEL', KEYS[1], unpack(deleted))
  redis.call('ZREM', KEYS[2], unpack(deleted))
end
return 1"""

COMMIT_WITH_ACL: Final = COMMIT.replace(
    "-- permissions",
    """local may = redis.acl_check_cmd
if may and not (may('HSET', KEYS[1], 'k', 'v') and may('HDEL', KEYS[1], 'k')
    and may('ZADD', KEYS[2], '0', 'k') and may('ZREM', KEYS[2], 'k')) then
  return redis.error_reply('NOPERM this user may not run one of HSET, HDEL, ZADD and ZREM')
end""",
)

EVICTED_REMEDY: Final = "The server has dropped one. Turn eviction off, then restore both from a backup or delete both."


def keys_of(prefix: str, partition: str) -> tuple[str, str]:
    return f"{prefix}:{{{partition}}}:rows", f"{prefix}:{{{partition}}}:keys"


def pattern(prefix: str) -> str:
    return keys_of(prefix, "*")[0]


def partition_of(key: str | bytes) -> str:
    return text(key).partition("{")[2].rpartition("}")[0]


def text(reply: str | bytes) -> str:
    return reply if isinstance(reply, str) else reply.decode()


def encode(value: bytes | None) -> str:
    """Text stays text. The rest is base64, because Upstash's REST protocol carries only text."""
    readable = as_text(value or b"")
    if readable is None or readable.startswith(_BINARY):
        return _BINARY + base64.b64encode(value or b"").decode()
    return readable


def decode(reply: str | bytes) -> bytes:
    value = reply.encode() if isinstance(reply, str) else reply
    return base64.b64decode(value[len(_BINARY) :]) if value.startswith(_BINARY.encode()) else value


class ScriptedStore(RemoteStore):
    """Each call runs one script, or one for each page."""

    shows_commits_whole = True
    _commit_script = COMMIT

    def get(self, partition: str, keys: Sequence[str]) -> dict[str, bytes]:
        names, keys = keys_of(self._address.prefix, partition), list(keys)
        found: dict[str, bytes] = {}
        done = 0
        while done < len(keys):
            asked = keys[done : done + _PAGE]
            values = self._evaluate(GET, names[:1], asked)
            found.update((key, decode(value)) for key, value in zip(asked, values, strict=False) if value)
            done += len(values)
        return found

    def scan(
        self, partition: str, start: str, stop: str, *, limit: int, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        names = keys_of(self._address.prefix, partition)
        rows: list[tuple[str, bytes]] = []
        low, high = f"[{start}", f"({stop}"
        while len(rows) < limit:
            asked = min(limit - len(rows), _PAGE)
            cut, *reply = self._evaluate(SCAN, names, [low, high, str(asked), "reverse" if reverse else "forward"])
            rows.extend((text(key), decode(value)) for key, value in zip(reply[::2], reply[1::2], strict=True))
            if not cut and len(reply) < 2 * asked:
                break
            low, high = (low, f"({rows[-1][0]}") if reverse else (f"({rows[-1][0]}", high)
        return rows

    def commit(self, partition: str, writes: Mapping[str, bytes | None], *, expect: bytes | None) -> None:
        arguments = [encode(expect), *(part for key, value in writes.items() for part in (key, encode(value)))]
        if not self._evaluate(self._commit_script, keys_of(self._address.prefix, partition), arguments):
            raise conflict()

    @abstractmethod
    def _evaluate(self, script: str, keys: Sequence[str], arguments: Sequence[str]) -> Any:
        """Run a script on the server."""

"""Real database servers, and stand-ins for the hosted ones: `with Postgres() as server: Memory(server.url)`."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.services.processes import HOST, Server, free_port, fresh_name, wait_until
from tests.services.programs import program

PASSWORD = "w1ckerw0rk-lantern"
_HERE = Path(__file__).parent


class Postgres(Server):
    def launch(self):
        postgres = program("postgres")
        # PostgreSQL refuses to run as root.
        user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if user:
            shutil.chown(self.folder, "nobody")
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        options = [
            "-D",
            "data",
            "-U",
            "postgres",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
        ]
        subprocess.run(
            [postgres.with_name("initdb"), *options], cwd=self.folder, check=True, capture_output=True, **user
        )
        self.port = free_port()
        command = [postgres, "-D", "data", "-h", HOST, "-p", self.port, "-k", ""]
        self.run(command, self.port, stop_signal=signal.SIGQUIT, **user).wait()
        self.url = f"postgresql://postgres:{PASSWORD}@{HOST}:{self.port}/postgres"

    def client(self, **options):
        import psycopg

        return psycopg.connect(self.url, **({"autocommit": True, "connect_timeout": 5} | options))

    def ready(self):
        self.client().close()
        return True

    def fresh_database(self, options=""):
        name = fresh_name()
        with self.client() as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{self.url.rpartition('/')[0]}/{name}"


class Redis(Server):
    product = "redis"

    def __init__(self, *, tls=False, fsync="everysec"):
        self.tls, self.fsync = tls, fsync

    def launch(self):
        self.port = self.node().wait().port
        self.url = self.address("")

    def address(self, form):
        options = f"?ssl_ca_certs={self.folder / 'certificate.pem'}" if self.tls else ""
        return f"{self.product}{'s' * self.tls}{form}://:{PASSWORD}@{HOST}:{self.port}{options}"

    def node(self, *options):
        port = free_port()
        (self.folder / str(port)).mkdir()
        command = [program(f"{self.product}-server"), "--bind", HOST, "--dir", port, "--requirepass", PASSWORD]
        command += ["--save", "", "--appendonly", "yes", "--appendfsync", self.fsync, *options]
        return self.run(command + (self._tls(port) if self.tls else ["--port", port]), port)

    def _tls(self, port):
        certificate, key = self.folder / "certificate.pem", self.folder / "key.pem"
        if not certificate.exists():
            request = [
                "req",
                "-x509",
                "-newkey",
                "ec",
                "-pkeyopt",
                "ec_paramgen_curve:prime256v1",
                "-nodes",
                "-days",
                "2",
                "-subj",
                "/CN=test",
            ]
            request += ["-addext", f"subjectAltName=IP:{HOST}", "-keyout", key, "-out", certificate]
            subprocess.run([program("openssl"), *request], check=True, capture_output=True)
        files = ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-ca-cert-file", certificate]
        return ["--port", 0, "--tls-port", port, "--tls-auth-clients", "no", "--tls-cluster", "yes", *files]

    def client(self, port=None, **options):
        import redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        tls = {"ssl": True, "ssl_ca_certs": str(self.folder / "certificate.pem")} if self.tls else {}
        options = {"protocol": 2, "retry": Retry(NoBackoff(), 0)} | tls | options
        return redis.Redis(HOST, port or self.port, password=PASSWORD, **options)

    def ready(self):
        with self.client() as client:
            return client.exists("anything") == 0  # Unlike PING, this fails while the server loads its data.


class Valkey(Redis):
    product = "valkey"


class RedisCluster(Redis):
    """Three primaries."""

    def launch(self):
        buses = [free_port() for _ in range(3)]
        nodes = [self.node("--cluster-enabled", "yes", "--cluster-port", bus) for bus in buses]
        self.ports = [node.wait().port for node in nodes]
        self.port = self.ports[0]
        for number, port in enumerate(self.ports):
            with self.client(port) as client:
                client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
                client.execute_command("CLUSTER", "ADDSLOTSRANGE", 16384 * number // 3, 16384 * (number + 1) // 3 - 1)
        for number, port in enumerate(self.ports):
            with self.client(port) as client:
                client.execute_command("CLUSTER", "MEET", HOST, self.ports[number - 1], buses[number - 1])
        self.url = self.address("+cluster")

    def ready(self):
        for port in self.ports:
            with self.client(port) as client:
                if b"cluster_state:ok" not in client.execute_command("CLUSTER", "INFO"):
                    return False
        return True


class MongoDB(Server):
    """A replica set of one member, or a standalone server."""

    def __init__(self, *, standalone=False):
        self.standalone = standalone

    def launch(self):
        node = self.mongod() if self.standalone else self.mongod("--replSet", "rs0")
        self.port = node.wait().port
        if not self.standalone:
            self.initiate("rs0", node)
        self.url = f"mongodb://{HOST}:{self.port}/memory?directConnection=true"

    def mongod(self, *options):
        port = free_port()
        (self.folder / str(port)).mkdir()
        command = [program("mongod"), "--bind_ip", HOST, "--port", port, "--dbpath", port, "--nounixsocket", "--quiet"]
        command += ["--wiredTigerCacheSizeGB", "0.25", "--setParameter", "diagnosticDataCollectionEnabled=false"]
        return self.run([*command, *options], port)

    def initiate(self, name, node):
        with self.client(node.wait().port) as client:
            client.admin.command(
                "replSetInitiate", {"_id": name, "members": [{"_id": 0, "host": f"{HOST}:{node.port}"}]}
            )

    def client(self, port=None, **options):
        import pymongo

        options = {"directConnection": True, "serverSelectionTimeoutMS": 5000} | options
        return pymongo.MongoClient(HOST, port or self.port, **options)

    def ready(self):
        for process in self.processes:
            with self.client(process.port) as client:
                if not client.admin.command("hello")["isWritablePrimary"]:
                    return False
        return True


class SecuredMongoDB(MongoDB):
    """Its URL is that of a user who has only the readWrite role."""

    def launch(self):
        (self.folder / "key").write_text("sharedkey")
        (self.folder / "key").chmod(0o600)
        node = self.mongod("--replSet", "rs0", "--keyFile", "key")
        self.port = node.port
        self.initiate("rs0", node)
        wait_until(self.ready)
        with self.client() as client:
            client.admin.command("createUser", "root", pwd=PASSWORD, roles=["root"])
        with self.client(username="root", password=PASSWORD) as client:
            client.memory.command("createUser", "ada", pwd=PASSWORD, roles=["readWrite"])
        self.url = f"mongodb://ada:{PASSWORD}@{HOST}:{self.port}/memory?replicaSet=rs0&authSource=memory"


class ReplicatedMongoDB(MongoDB):
    """A replica set of three members, which elect a new primary quickly."""

    def launch(self):
        hosts = [f"{HOST}:{node.wait().port}" for node in [self.mongod("--replSet", "rs0") for _ in range(3)]]
        members = [{"_id": number, "host": host} for number, host in enumerate(hosts)]
        settings = {"electionTimeoutMillis": 2000, "heartbeatIntervalMillis": 500}
        with self.client(self.processes[0].port) as client:
            client.admin.command("replSetInitiate", {"_id": "rs0", "members": members, "settings": settings})
        self.url = f"mongodb://{','.join(hosts)}/memory?replicaSet=rs0"

    def roles(self):
        hellos = []
        for process in self.processes:
            with self.client(process.port) as client:
                hellos.append(client.admin.command("hello"))
        return [hello["isWritablePrimary"] for hello in hellos], [hello["secondary"] for hello in hellos]

    def ready(self):
        return list(map(sum, self.roles())) == [1, 2]

    def kill(self):
        """Only the primary."""
        self.processes[wait_until(lambda: self.roles()[0].index(True) + 1) - 1].end(signal.SIGKILL)


class ShardedMongoDB(MongoDB):
    """Two shards and a config server behind one mongos."""

    def launch(self):
        config = self.mongod("--replSet", "config", "--configsvr")
        shards = {name: self.mongod("--replSet", name, "--shardsvr") for name in ("shard0", "shard1")}
        for name, node in {"config": config, **shards}.items():
            self.initiate(name, node)
        wait_until(self.ready)
        self.port = free_port()
        command = [program("mongos"), "--bind_ip", HOST, "--port", self.port, "--nounixsocket", "--quiet"]
        self.run([*command, "--configdb", f"config/{HOST}:{config.port}"], self.port).wait()
        with self.client(serverSelectionTimeoutMS=60_000) as client:
            for name, node in shards.items():
                client.admin.command("addShard", f"{name}/{HOST}:{node.port}")
        self.shard_ports = [node.port for node in shards.values()]
        self.url = f"mongodb://{HOST}:{self.port}/memory"


class DynamoDB(Server):
    """moto, with injected conflicts, throttling and short pages."""

    def launch(self):
        # Made-up keys, so that boto3 never looks for real ones.
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            os.environ.pop(name, None)
        os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_EC2_METADATA_DISABLED="true")
        self.port = free_port()
        self.run([sys.executable, _HERE / "dynamodb_stand_in.py", self.port], self.port).wait()
        self.url = self.table_url("erstwhile")

    def table_url(self, table):
        return f"dynamodb://{table}?region=eu-north-1&endpoint=http://{HOST}:{self.port}"

    def fresh_url(self):
        return self.table_url(fresh_name())

    def discard(self, url):
        table = url.removeprefix("dynamodb://").partition("?")[0]
        if table in self.client().list_tables()["TableNames"]:
            self.client().delete_table(TableName=table)

    def client(self):
        import boto3

        return boto3.client("dynamodb", region_name="eu-north-1", endpoint_url=f"http://{HOST}:{self.port}")


class Upstash(Redis):
    """Upstash's REST protocol in front of a real Redis."""

    def launch(self):
        super().launch()
        self.redis_url, self.rest_port = self.url, free_port()
        command = [sys.executable, _HERE / "upstash_stand_in.py", self.rest_port, self.redis_url, PASSWORD]
        self.run(command, self.rest_port).wait()
        self.url = f"upstash://:{PASSWORD}@{HOST}:{self.rest_port}?tls=false"

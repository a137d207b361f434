"""A stand-in for the Hugging Face Hub, with its limits on folder size and commits an hour."""

import base64
import hashlib
import io
import json
import re
import threading
import time
from collections import Counter
from fnmatch import fnmatch
from urllib.parse import parse_qs, urlsplit

import pyarrow.parquet as pq
import yaml

from ccrawl_assets_tests.servers import xet
from ccrawl_assets_tests.servers.base import Server

WRITE_TOKEN, READ_TOKEN = "hf_loopback_write_token", "hf_loopback_read_token"
FOLDER_ENTRIES, COMMITS_AN_HOUR = 10_000, 128
API = re.compile(r"/api/(?:datasets|models)/([^/]+/[^/]+)(?:/([\w-]+)/([^/]+)/?(.*))?")
RESOLVE = re.compile(r"(?:/datasets)?/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Dataset:
    def __init__(self, private=False):
        self.private, self.revisions, self.commits, self.commit_times = private, {}, [], []
        self.gated, self.most_operations = False, 0
        self.advance({".gitattributes": b""})

    @classmethod
    def copy_of(cls, folder):
        dataset = cls()
        dataset.advance(
            {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        )
        return dataset

    def advance(self, files):
        self.head = hashlib.sha1(f"{id(self)} {len(self.revisions)}".encode()).hexdigest()
        self.files = self.revisions[self.head] = files

    def edit(self, path, content):
        """A commit by someone else."""
        self.advance({name: data for name, data in (self.files | {path: content}).items() if data is not None})

    @property
    def card(self):
        return self.files["README.md"].decode()

    @property
    def data_paths(self):
        return sorted(path for path in self.files if path.startswith("data/"))

    def rows(self):
        return [row for path in self.data_paths for row in pq.read_table(io.BytesIO(self.files[path])).to_pylist()]

    def card_totals(self):
        """Shards and rows."""
        found = re.search(r"\| \*\*All\*\* \| ([\d,]+) \| ([\d,]+) \|", self.card)
        return tuple(int(figure.replace(",", "")) for figure in found.groups())


def loaded_paths(files):
    """Those that the card's default config leads to."""
    configs = yaml.safe_load(files.get("README.md", b"---\nconfigs: []\n").decode().split("---\n")[1])["configs"]
    globs = [split["path"] for config in configs if config.get("default") for split in config["data_files"]]
    return sorted(path for path in files if any(fnmatch(path, glob) for glob in globs))


def folder_sizes(paths):
    entries = {
        tuple(parts[:depth]) for parts in (path.split("/") for path in paths) for depth in range(1, len(parts) + 1)
    }
    return Counter(entry[:-1] for entry in entries)


class HubServer(Server):
    def __init__(self):
        super().__init__()
        self._lock = threading.Lock()
        self.reset()

    @property
    def variables(self):
        """The environment in which the real clients talk to this server alone, and give up quickly."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": WRITE_TOKEN,
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_XET": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_XET_TELEMETRY_ENABLED": "0",
            "HF_XET_DATA_DEFAULT_CAS_ENDPOINT": self.url,
            "HF_XET_CLIENT_READ_TIMEOUT": "5s",
            "HF_XET_CLIENT_RETRY_BASE_DELAY": "10ms",
            "HF_XET_CLIENT_RETRY_MAX_ATTEMPTS": "1",
        }

    def reset(self):
        self.datasets, self.blobs, self.requests, self.faults = {}, {}, [], []
        self.write_token, self.clock = WRITE_TOKEN, time.time
        self.closing.set()
        self.closing = threading.Event()

    def holds(self, repo, files):
        self.datasets[repo] = Dataset(False)
        self.datasets[repo].advance(files)

    def answer(self, exchange):
        route = exchange.route
        if exchange.command == "PUT":
            self.blobs[sha256(exchange.body)] = exchange.body
            return exchange.reply()
        if route.startswith(("/v1/", "/v2/")):
            return self._xet(exchange)
        token = exchange.headers.get("Authorization", "").removeprefix("Bearer ")
        if re.search("/repos/create|/preupload/|/commit/|/lfs/|/xet-write", route) and token != self.write_token:
            return exchange.reply(403 if token == READ_TOKEN else 401, {"error": "no write access"})
        if route == "/api/whoami-v2":
            role = {self.write_token: "write", READ_TOKEN: "read"}.get(token)
            return exchange.reply(200 if role else 401, {"auth": {"accessToken": {"role": role}}})
        if route == "/api/validate-yaml":
            return exchange.reply(200, {"errors": [], "warnings": []})
        if route == "/api/repos/create":
            return self._create(exchange, json.loads(exchange.body))
        if route.endswith("/info/lfs/objects/batch"):
            return exchange.reply(200, {"objects": list(map(self._lfs_object, json.loads(exchange.body)["objects"]))})
        found = RESOLVE.fullmatch(route) or API.fullmatch(route)
        if not found or found[1] not in self.datasets:
            return exchange.reply(404, {"error": "not found"}, {"X-Error-Code": "RepoNotFound"})
        dataset = self.datasets[found[1]]
        if found.re is RESOLVE:
            return self._resolve(exchange, dataset, found[2], found[3])
        files = dataset.revisions.get(found[3], dataset.files)
        match found[2]:
            case "commit":
                with self._lock:
                    return exchange.reply(*self.commit(exchange))
            case "preupload":
                return exchange.reply(
                    200, {"files": [self._mode(files, file["path"]) for file in json.loads(exchange.body)["files"]]}
                )
            case "paths-info":
                paths = parse_qs(exchange.body.decode()).get("paths", [])
                return exchange.reply(200, [self._entry(path, files[path]) for path in paths if path in files])
            case "xet-write-token":
                return exchange.reply(200, {"casUrl": self.url, "exp": int(time.time()) + 3600, "accessToken": "xet"})
            case "tree":
                return self._tree(exchange, files, found[4])
        facts = {"id": found[1], "sha": dataset.head, "private": dataset.private, "gated": dataset.gated}
        return exchange.reply(
            200, facts | {"siblings": [{"rfilename": path} for path in files] * ("/models/" in route)}
        )

    def _xet(self, exchange):
        if exchange.route.startswith("/v1/xorbs/"):
            xet.store_xorb(exchange.route.rpartition("/")[2], exchange.body)
            return exchange.reply(200, {"was_inserted": True})
        if exchange.route == "/v1/shards":
            self.blobs |= {sha256(content): content for content in xet.files_in_shard(exchange.body)}
            return exchange.reply(200, {"result": 1})
        return exchange.reply(404)

    def _create(self, exchange, request):
        name = f"{request['organization']}/{request['name']}"
        fresh = Dataset(bool(request.get("private")) or request.get("visibility") == "private")
        exchange.reply(
            200 if self.datasets.setdefault(name, fresh) is fresh else 409, {"url": f"{self.url}/datasets/{name}"}
        )

    def _lfs_object(self, wanted):
        upload = {"actions": {"upload": {"href": f"{self.url}/blobs/{wanted['oid']}"}}}
        return wanted if wanted["oid"] in self.blobs else wanted | upload

    def _entry(self, path, content):
        entry = {
            "type": "file",
            "path": path,
            "size": len(content),
            "oid": hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest(),
        }
        lfs = {"oid": sha256(content), "size": len(content), "pointerSize": 130}
        return entry | {"lfs": lfs} if path.endswith(".parquet") else entry

    def _mode(self, files, path):
        return {"path": path, "uploadMode": "lfs" if path.endswith(".parquet") else "regular", "shouldIgnore": False}

    def _tree(self, exchange, files, folder):
        prefix = f"{folder}/" if folder else ""
        is_recursive = parse_qs(urlsplit(exchange.path).query).get("recursive", [""])[0].lower() == "true"
        entries = {}
        for path in filter(lambda path: path.startswith(prefix), files):
            parts = path.removeprefix(prefix).split("/")
            for depth in range(1, len(parts) + 1 if is_recursive else 2):
                name = prefix + "/".join(parts[:depth])
                entries[name] = (
                    self._entry(path, files[path])
                    if name == path
                    else {"type": "directory", "path": name, "oid": "0" * 40}
                )
        exchange.reply(*((200, list(entries.values())) if entries else (404, b"", {"X-Error-Code": "EntryNotFound"})))

    def _resolve(self, exchange, dataset, revision, path):
        revision = revision if revision in dataset.revisions else dataset.head
        content = dataset.revisions[revision].get(path)
        if content is None:
            return exchange.reply(404, b"", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": revision})
        return exchange.reply_file(content, {"ETag": f'"{sha256(content)}"', "X-Repo-Commit": revision})

    def commit(self, exchange):
        """Applies a commit and returns the reply."""
        name = API.fullmatch(exchange.route)[1]
        dataset, now = self.datasets[name], self.clock()
        header, *operations = (json.loads(line)["value"] for line in exchange.body.splitlines())
        if header.get("parentCommit", dataset.head) != dataset.head:
            return 412, {"error": "A commit has happened since."}
        recent = [moment for moment in dataset.commit_times if moment > now - 3600]
        if len(recent) >= COMMITS_AN_HOUR:
            return 429, {"error": "too many commits"}, {"RateLimit": f'"api";r=0;t={int(recent[0] + 3601 - now)}'}
        added = {
            file["path"]: self.blobs[file["oid"]] if "oid" in file else base64.b64decode(file["content"])
            for file in operations
            if "oid" in file or "content" in file
        }
        deleted = {file["path"] for file in operations} - added.keys()
        if max(folder_sizes(dataset.files | added).values()) > FOLDER_ENTRIES:
            return 400, {"error": "too many files per directory"}
        dataset.advance({path: data for path, data in (dataset.files | added).items() if path not in deleted})
        dataset.commits.append(sorted(added))
        dataset.most_operations = max(dataset.most_operations, len(operations))
        dataset.commit_times.append(now)
        return 200, {"commitOid": dataset.head, "commitUrl": f"{self.url}/datasets/{name}/commit/{dataset.head}"}

    def land_and_lose_reply(self, exchange):
        with self._lock:
            self.commit(exchange)
        exchange.hang_up()

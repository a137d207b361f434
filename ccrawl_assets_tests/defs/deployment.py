"""A running `ccrawl-assets ui`, and the requests that its web page makes."""

import contextlib
import signal
import subprocess

import httpx

from ccrawl_assets_tests.processes import eventually
from ccrawl_assets_tests.servers.base import free_port

BACKFILL = """mutation($params: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $params) {
    ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } } }"""
CANCEL = "mutation($id: String!) { cancelPartitionBackfill(backfillId: $id) { __typename } }"
AGAIN = """mutation($id: String!) { reexecutePartitionBackfill(reexecutionParams: {parentRunId: $id,
    strategy: FROM_FAILURE}) { ... on LaunchBackfillSuccess { backfillId } } }"""
PARTITIONS = """query($path: [String!]!) { assetNodeOrError(assetKey: {path: $path}) { ... on AssetNode {
    assetPartitionStatuses { ... on DefaultPartitionStatuses { materializedPartitions failedPartitions } } } } }"""
CHECKS = """query($path: [String!]!) { assetNodeOrError(assetKey: {path: $path}) { ... on AssetNode {
    assetChecksOrError { ... on AssetChecks { checks { name executionForLatestMaterialization { status } } } } } } }"""
TICKS = """{ scheduleOrError(scheduleSelector: {repositoryLocationName: "ccrawl_assets",
    repositoryName: "__repository__", scheduleName: "new_crawls"}) {
    ... on Schedule { scheduleState { ticks { skipReason } } } } }"""
LAUNCH = """mutation($job: String!, $config: RunConfigData!) { launchRun(executionParams: {runConfigData: $config,
    selector: {repositoryLocationName: "ccrawl_assets", repositoryName: "__repository__", jobName: $job}}) {
    ... on LaunchRunSuccess { run { id } } } }"""
LOCATIONS = "{ repositoriesOrError { ... on RepositoryConnection { nodes { name } } } }"
START_SCHEDULE = """mutation { startSchedule(scheduleSelector: {repositoryLocationName: "ccrawl_assets",
    repositoryName: "__repository__", scheduleName: "new_crawls"}) { __typename } }"""


class Deployment:
    def __init__(self, spawn, log, *flags):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        with log.open("w") as file:
            self.process = spawn(
                "ui",
                "--port",
                port,
                "--min-free-gb",
                "0",
                "--workers",
                "1",
                *flags,
                stdout=file,
                stderr=subprocess.STDOUT,
            )
        eventually(self._is_up)

    def _is_up(self):
        assert self.process.poll() is None
        with contextlib.suppress(httpx.TransportError):
            return self.ask(LOCATIONS)["repositoriesOrError"].get("nodes")

    def ask(self, query, **variables):
        return httpx.post(f"{self.url}/graphql", json={"query": query, "variables": variables}, timeout=60).json()[
            "data"
        ]

    def backfill(self, assets, keys, **more):
        params = {"assetSelection": [{"path": asset.split("/")} for asset in assets], "partitionNames": keys}
        return self.ask(BACKFILL, params=params | more)["launchPartitionBackfill"]["backfillId"]

    def launch(self, job, op, **config):
        return self.ask(LAUNCH, job=job, config={"ops": {op: {"config": config}}})["launchRun"]["run"]["id"]

    def partitions(self, asset):
        """The numbers of the shards that the UI shows as materialized, and as failed."""
        statuses = self.ask(PARTITIONS, path=asset.split("/"))["assetNodeOrError"]["assetPartitionStatuses"]
        return [sorted(int(key[-6:]) for key in keys) for keys in statuses.values()]

    def checks(self, asset):
        """Those that the UI does not show as passed."""
        checks = self.ask(CHECKS, path=asset.split("/"))["assetNodeOrError"]["assetChecksOrError"]["checks"]
        states = {check["name"]: (check["executionForLatestMaterialization"] or {}).get("status") for check in checks}
        return {name: state for name, state in states.items() if state != "SUCCEEDED"}

    def ticks(self):
        return " ".join(
            tick["skipReason"] or "" for tick in self.ask(TICKS)["scheduleOrError"]["scheduleState"]["ticks"]
        )

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

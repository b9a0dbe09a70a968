"""The manifests, held against Flowhand's own settings and keys, and against a real API server."""

import secrets
import shutil
import subprocess
from pathlib import Path

import aiohttp
import pytest
import trustme
import yaml

from flowhand import __version__
from flowhand.settings import Settings, variable_name
from flowhand.store.keys import Keys
from tests.deploy.processes import ROOT, tool
from tests.support.servers import Server, free_port
from tests.support.worker import WorkerProcess, environment

FOLDER = ROOT / "deploy/kubernetes"
KINDS = {one["kind"]: one for path in FOLDER.glob("*.yaml") for one in yaml.safe_load_all(path.read_text())}
POD = KINDS["Deployment"]["spec"]["template"]["spec"]


def test_scaling_follows_the_queues_streams_and_never_reaches_zero():
    scaling, keys = KINDS["ScaledObject"]["spec"], Keys(Settings().key_prefix)
    assert tuple(trigger["metadata"]["stream"] for trigger in scaling["triggers"]) == keys.lanes("turn")
    assert scaling["minReplicaCount"] > KINDS["PodDisruptionBudget"]["spec"]["maxUnavailable"]


def test_a_pod_runs_this_version_and_has_time_to_drain():
    assert KINDS["Kustomization"]["images"][0]["newTag"] == __version__
    assert POD["terminationGracePeriodSeconds"] >= Settings().drain_seconds + 10


@pytest.mark.slow
async def test_a_worker_with_the_pods_variables_and_secret_files_passes_its_probes(pool, user, tmp_path):
    [container], port = POD["containers"], free_port()
    given = dict(line.split("=") for line in KINDS["Kustomization"]["configMapGenerator"][0]["literals"])
    assert int(given["FLOWHAND_METRICS_PORT"]) == container["ports"][0]["containerPort"]
    variables = environment(pool.settings, pool.model, OPENAI_API_KEY="from-a-file")
    for name in filter(lambda name: name.endswith("_FILE"), given):
        assert str(Path(given[name]).parent) == container["volumeMounts"][0]["mountPath"]
        (file := tmp_path / Path(given[name]).name).write_text(variables.pop(name.removesuffix("_FILE")))
        variables[name] = str(file)
    variables[variable_name("metrics_port")] = str(port)
    pool.workers.append(worker := WorkerProcess(tmp_path, variables))
    await user.state(worker, "ready")
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            async with http.get(container[probe]["httpGet"]["path"]) as reply:
                assert reply.status == 200
    await user.ask("Hello")
    assert pool.model.headers[0]["Authorization"] == "Bearer from-a-file"


@pytest.fixture
def kubectl(tmp_path):
    """Talks to an API server that has no nodes."""
    etcd, api, token = Server(tmp_path / "etcd"), Server(tmp_path / "api"), secrets.token_hex()
    url, peers = f"http://127.0.0.1:{etcd.port}", f"http://127.0.0.1:{free_port()}"
    etcd.command = [tool("etcd", "etcd"), "--listen-client-urls", url, "--advertise-client-urls", url]
    etcd.command += ["--listen-peer-urls", peers]
    authority = trustme.CA(key_type=trustme.KeyType.RSA)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
    issued.private_key_and_cert_chain_pem.write_to_path(api.folder / "own.pem")
    (api.folder / "tokens").write_text(f"{token},test,test,system:masters\n")
    with_pem = "tls-cert-file tls-private-key-file service-account-key-file service-account-signing-key-file"
    api.command = [tool("kubernetes-server", "kube-apiserver"), f"--etcd-servers={url}"]
    api.command += [f"--{flag}=own.pem" for flag in with_pem.split()]
    api.command += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={api.port}"]
    api.command += ["--token-auth-file=tokens", "--service-account-issuer=test"]
    api.command += ["--endpoint-reconciler-type=none"]
    client = [tool("kubernetes-client", "kubectl"), f"--server=https://127.0.0.1:{api.port}"]
    client += ["--kubeconfig=/dev/null", "--cache-dir=cache", "--certificate-authority=ca.pem"]

    def run(*arguments):
        return subprocess.run([*client, f"--token={token}", *arguments], capture_output=True, text=True)

    api.answers = lambda: run("get", "namespace", "default").returncode == 0
    with etcd, api:
        yield run


@pytest.mark.slow
def test_an_api_server_takes_the_manifests_under_its_strictest_policy(kubectl, tmp_path):
    assert "kind: ScaledObject" in kubectl("kustomize", FOLDER).stdout
    path = shutil.copytree(FOLDER, tmp_path / "without-keda") / "kustomization.yaml"
    path.write_text(path.read_text().replace("  - scaling.yaml\n", ""))
    assert not kubectl("label", "ns", "default", "pod-security.kubernetes.io/warn=restricted").returncode
    applied = kubectl("apply", "--validate=strict", "--warnings-as-errors", "-k", path.parent)
    assert (applied.returncode, applied.stdout.count("created")) == (0, 3), applied

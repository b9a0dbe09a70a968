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
from tests.support.gateway import Gateway
from tests.support.servers import Server, free_port
from tests.support.worker import WorkerProcess, environment

FOLDER = ROOT / "deploy/kubernetes"
MANIFESTS = [one for path in FOLDER.glob("*.yaml") for one in yaml.safe_load_all(path.read_text())]
KUSTOMIZATION = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())


def spec(kind, part):
    name = f"flowhand-{part}"
    return next(one["spec"] for one in MANIFESTS if one["kind"] == kind and one["metadata"]["name"] == name)


def pod(part):
    return spec("Deployment", part)["template"]["spec"]


def pods_variables(part, values, folder):
    """Those of its config maps. Each secret file that the pod has is written from `values`."""
    [container], secret = pod(part)["containers"], pod(part)["volumes"][0]["secret"]
    names = [source["configMapRef"]["name"] for source in container["envFrom"]]
    maps = [one["literals"] for one in KUSTOMIZATION["configMapGenerator"] if one["name"] in names]
    assert len(maps) == len(names)
    given, variables = dict(line.split("=") for lines in maps for line in lines), dict(values)
    files = {name: Path(path) for name, path in given.items() if name.endswith("_FILE")}
    if "items" in secret:
        assert {item["path"] for item in secret["items"]} == {path.name for path in files.values()}
    for name, path in files.items():
        assert str(path.parent) == container["volumeMounts"][0]["mountPath"]
        (folder / path.name).write_text(variables.pop(name.removesuffix("_FILE")))
        variables[name] = str(folder / path.name)
    (port,) = (int(value) for name, value in given.items() if name.endswith("_PORT"))
    assert port == container["ports"][0]["containerPort"]
    return variables


async def pass_probes(part, port):
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            async with http.get(pod(part)["containers"][0][probe]["httpGet"]["path"]) as reply:
                assert reply.status == 200


def test_scaling_follows_the_queues_streams_and_never_reaches_zero():
    scaling, keys = spec("ScaledObject", "worker"), Keys(Settings().key_prefix)
    assert tuple(trigger["metadata"]["stream"] for trigger in scaling["triggers"]) == keys.lanes("turn")
    assert scaling["minReplicaCount"] > spec("PodDisruptionBudget", "worker")["maxUnavailable"]


@pytest.mark.parametrize("part", ["worker", "gateway"])
def test_a_pod_runs_this_version_and_has_time_to_drain(part):
    assert KUSTOMIZATION["images"][0]["newTag"] == __version__
    assert pod(part)["terminationGracePeriodSeconds"] >= Settings().drain_seconds + 10


def test_the_service_leads_to_gateways_of_which_one_always_stays():
    service, deployment = spec("Service", "gateway"), spec("Deployment", "gateway")
    assert service["selector"] == deployment["template"]["metadata"]["labels"]
    assert service["ports"][0]["targetPort"] == pod("gateway")["containers"][0]["ports"][0]["name"]
    assert deployment["replicas"] > spec("PodDisruptionBudget", "gateway")["maxUnavailable"]


@pytest.mark.slow
async def test_with_the_pods_variables_and_secret_files_both_pass_their_probes(pool, user, tmp_path):
    gateway, port = Gateway(tmp_path / "gateway", pool.settings), free_port()
    tokens = gateway.variables["FLOWHAND_HTTP_TOKENS"]
    values = environment(pool.settings, pool.model, OPENAI_API_KEY="from-a-file", http_tokens=tokens)
    variables = pods_variables("worker", values, tmp_path) | {variable_name("metrics_port"): str(port)}
    pool.workers.append(worker := WorkerProcess(tmp_path, variables))
    gateway.variables = pods_variables("gateway", gateway.variables, gateway.folder)
    gateway.command[-1:] = pod("gateway")["containers"][0]["args"]
    with gateway:
        await user.state(worker, "ready")
        await pass_probes("worker", port)
        await pass_probes("gateway", gateway.port)
        async with gateway.client("ann") as ann:
            await ann.chat("Hello")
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
    assert (applied.returncode, applied.stdout.count("created")) == (0, 8), applied

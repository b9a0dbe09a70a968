"""The manifests, held against Flowhand's own settings and keys, and against a real API server."""

import re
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


def without_keda(folder, with_scratch):
    copy = shutil.copytree(FOLDER.parent, folder / "deploy", dirs_exist_ok=True) / "kubernetes"
    text = (copy / "kustomization.yaml").read_text().replace("  - scaling.yaml\n", "")
    (copy / "kustomization.yaml").write_text(text.replace("# components:", "components:", int(with_scratch)))
    return copy


def rendered(folder, with_scratch=True):
    """The workers', gateways' and scratch's objects, as `{(kind, part): object}`."""
    command = [tool("kubernetes-client", "kubectl"), "kustomize", without_keda(folder, with_scratch)]
    objects = yaml.safe_load_all(subprocess.run(command, capture_output=True, check=True).stdout)
    return {(one["kind"], one["metadata"]["name"].split("-")[1]): one for one in objects}


@pytest.mark.slow
def test_the_component_adds_one_scratch_and_its_address_and_changes_nothing_else(tmp_path):
    on = rendered(tmp_path)
    deployment, service = (on.pop((kind, "scratch")) for kind in ("Deployment", "Service"))
    assert (deployment["spec"]["replicas"], deployment["spec"]["strategy"]) == (1, {"type": "Recreate"})
    [port] = service["spec"]["ports"]
    assert port["targetPort"] == deployment["spec"]["template"]["spec"]["containers"][0]["ports"][0]["name"]
    assert on["Deployment", "worker"]["spec"]["template"]["spec"]["containers"][0].pop("env") == [
        {
            "name": variable_name("rehearsal_url"),
            "value": f"http://{service['metadata']['name']}:{port['port']}",
        }
    ]
    del on["NetworkPolicy", "scratch"], on["ConfigMap", "scratch"]
    assert on == rendered(tmp_path, with_scratch=False)


@pytest.mark.slow
def test_only_workers_reach_the_scratch_and_it_reaches_nothing(tmp_path):
    objects = rendered(tmp_path)
    pods = {part: one["spec"]["template"] for (kind, part), one in objects.items() if kind == "Deployment"}

    def selected(selector):
        labels = selector.get("matchLabels", selector).items()
        return {part for part, one in pods.items() if labels <= one["metadata"]["labels"].items()}

    for (kind, part), one in objects.items():
        if kind != "ConfigMap":
            assert selected(one["spec"]["podSelector" if kind == "NetworkPolicy" else "selector"]) == {part}
    policy = objects["NetworkPolicy", "scratch"]["spec"]
    assert policy["policyTypes"] == ["Ingress", "Egress"] and "egress" not in policy
    [rule] = policy["ingress"]
    [peer], [port] = rule["from"], rule["ports"]
    assert set(peer) == {"podSelector"} and selected(peer["podSelector"]) == {"worker"}
    assert port["port"] == pods["scratch"]["spec"]["containers"][0]["ports"][0]["containerPort"]
    assert set(objects["Service", "scratch"]["spec"]) == {"selector", "ports"}


@pytest.mark.slow
def test_the_scratch_pod_has_no_secret_and_runs_as_it_does_in_compose(tmp_path):
    objects = rendered(tmp_path)
    scratch = objects["Deployment", "scratch"]["spec"]["template"]["spec"]
    config, [container] = objects["ConfigMap", "scratch"], scratch["containers"]
    assert scratch["automountServiceAccountToken"] is scratch["enableServiceLinks"] is False
    assert scratch["shareProcessNamespace"] and container["securityContext"]["readOnlyRootFilesystem"]
    assert set(container["resources"]["limits"]) == {"cpu", "memory"} and "envFrom" not in container
    settings, tmp = scratch["volumes"]
    assert settings["configMap"]["name"] == config["metadata"]["name"] and tmp["emptyDir"]["sizeLimit"]
    assert config["data"] == {"settings.js": (ROOT / "deploy/scratch/settings.js").read_text()}
    assert container["command"][-1] == container["volumeMounts"][0]["mountPath"] + "/settings.js"
    service = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["scratch"]
    assert (container["image"], container["command"]) == (service["image"], service["entrypoint"])
    assert {one["name"]: one["value"] for one in container["env"]} == service["environment"]
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert f"{container[probe]['httpGet']['path']}'" in service["healthcheck"]["test"][-1]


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
    assert not kubectl("label", "ns", "default", "pod-security.kubernetes.io/warn=restricted").returncode
    for with_scratch, created in ((False, 8), (True, 4)):
        folder = without_keda(tmp_path, with_scratch)
        applied = kubectl("apply", "--validate=strict", "--warnings-as-errors", "-k", folder)
        assert (applied.returncode, applied.stdout.count("created")) == (0, created), applied
    [removal] = re.findall(r"^kubectl (delete .*)", (ROOT / "docs/how-to/deployment.md").read_text(), re.M)
    assert not kubectl("apply", "-k", without_keda(tmp_path, False)).returncode
    assert kubectl(*removal.split()).stdout.count("deleted") == 4
    left = kubectl("get", "deployments,services,networkpolicies,configmaps", "-o", "yaml").stdout
    assert "flowhand-worker" in left and "scratch" not in left

"""Which InfluxDB an address means, with its bucket and organisation."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from flowhand.flows.connectors.address import HOST_AND_PORT, Address
from flowhand.flows.connectors.logs import checked, option
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, as_id, id_of, text

SERVER = "influxdb"
OPTIONS = ("bucket", "org", "database", "tls")
# As the config node calls them.
V1, V1_FLUX, V2 = "1.x", "1.8-flux", "2.0"
_USUAL_PORT = "8086"


@dataclass(frozen=True)
class Server:
    id: str
    version: str
    host: str
    # Or database.
    bucket: str
    org: str
    # Of version 1.
    retention: str


def version_of(config: Node) -> str:
    return text(config, "influxdbVersion") or V1


def host_of(config: Node) -> str:
    """With its port."""
    if version_of(config) == V1:
        return f"{text(config, 'hostname')}:{as_id(config.get('port'))}"
    url = urlsplit(text(config, "url"))
    host = url.netloc.rpartition("@")[2]
    return host if ":" in host else f"{host}:{443 if url.scheme == 'https' else 80}"


def is_meant(config: Node, head: str) -> bool:
    return head in ("", text(config, "name"), host_of(config), host_of(config).partition(":")[0])


def in_use(config: Node, deployed: Graph, name: str) -> list[str]:
    """The values of `bucket`, `org` or `retention` that deployed nodes have for this server."""
    version = version_of(config)
    if (version, name) == (V1, "bucket"):
        return [text(config, "database")]
    key = {(V1_FLUX, "bucket"): "database", (V1_FLUX, "retention"): "retentionPolicyV18Flux"}
    own = key.get((version, name), "retentionPolicy" if name == "retention" else name)
    users = (node for node in deployed.nodes if node.get("influxdb") == id_of(config))
    return list(dict.fromkeys(filter(None, (text(node, own) for node in users))))


def server_for(address: Address, site: Site) -> Server:
    site.require("influxdb batch")
    bucket = option(address, "bucket") or option(address, "database")
    known = [each for each in site.configs(SERVER) if is_meant(each, address.head)]
    # Version 1 has a config node for each database.
    fitting = [each for each in known if version_of(each) != V1 or bucket in ("", text(each, "database"))]
    places = {(host_of(each), version_of(each) == V1 and text(each, "database")) for each in fitting}
    if len(places) > 1:
        raise address.refused("log.which", list=", ".join(text(e, "name") or host_of(e) for e in fitting))
    config = fitting[0] if fitting else _added(address, site, bucket, known)

    def only(name: str, given: str) -> str:
        if len(found := [given] if given else in_use(config, site.deployed, name)) != 1:
            raise address.refused("log.needs", option=name)
        return checked(address, found[0])

    version, kept = version_of(config), in_use(config, site.deployed, "retention")
    org = only("org", option(address, "org")) if version == V2 else ""
    retention = checked(address, kept[0]) if len(kept) == 1 and version != V2 else ""
    return Server(id_of(config), version, host_of(config), only("bucket", bucket), org, retention)


def _added(address: Address, site: Site, bucket: str, at_host: list[Node]) -> Node:
    """`at_host` are those for other databases of the same server."""
    if not (server := HOST_AND_PORT.fullmatch(host_of(at_host[0]) if at_host else address.head)):
        raise address.refused("no_server")
    is_secure = address.options.get("tls", "").lower() in ("true", "1", "yes")
    is_secure = is_secure or any(each.get("usetls") for each in at_host)
    host, port = server["host"], server["port"] or ("443" if is_secure else _USUAL_PORT)
    wanted: Node = {"type": SERVER, "name": f"{host}:{port}", "hostname": host, "port": port}
    if at_host or "database" in address.options:
        wanted |= {"influxdbVersion": V1, "database": bucket, "usetls": is_secure}
    else:
        url = f"{'https' if is_secure else 'http'}://{host}:{port}"
        wanted |= {"influxdbVersion": V2, "url": url, "rejectUnauthorized": True}
    site.config(wanted, lambda _: False)
    return site.new_configs[-1]

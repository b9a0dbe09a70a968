// Tells the requests that another site's page has a browser send. `hosts` are further names to trust.
const { isIP } = require("node:net");
const { hostname } = require("node:os");

// Names that nobody can register on the internet.
const PRIVATE_NAME = /^[^.]+$|\.(localhost|local|lan|internal|home\.arpa)$/;

const parsed = (url) => (URL.canParse(url) ? new URL(url) : null);
const ownUrl = (request) => parsed(`http://${request.headers.host ?? "localhost"}`);

function isListed(name, hosts) {
    return [hosts ?? []].flat().some((host) => {
        const given = String(host).trim();
        return parsed(given.includes("://") ? given : `http://${given}`)?.hostname === name;
    });
}

/** A site can point its own name at this machine, and its page then counts as one of this server's. */
function hasForeignHost(request, hosts) {
    const name = ownUrl(request)?.hostname;
    if (!name) return true;
    const isAddress = isIP(name.replace(/^\[|\]$/g, ""));
    return !(isAddress || PRIVATE_NAME.test(name) || isListed(name, [hosts ?? [], hostname()].flat()));
}

/** A form, a script, an image or a link on a page of another origin. */
function hasForeignPage(request, hosts) {
    const { origin, referer, "sec-fetch-site": site } = request.headers;
    const page = origin ?? referer;
    if (site === "same-origin") return false;
    if (page === undefined) return site === "cross-site" || site === "same-site";
    const url = parsed(page);
    // Websocket libraries for microcontrollers send `file://`.
    if (url?.protocol === "file:") return false;
    return !url || (url.host !== ownUrl(request)?.host && !isListed(url.hostname, hosts));
}

module.exports = { hasForeignHost, hasForeignPage };

// Speaks to the routes of docs/reference/http.md.

/** `status` is 0 if nothing answered. */
export class Refusal extends Error {
    constructor(status, { error, code } = {}) {
        super(typeof error === "string" ? error : "");
        Object.assign(this, { status, code });
    }

    /** Whether the same request may succeed later. */
    get passing() {
        return this.status === 0 || this.status >= 500;
    }
}

export function explain(error, t) {
    if (!(error instanceof Refusal)) throw error;
    return error.message || (error.passing ? t("unreachable") : t("refused", { status: error.status }));
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export function newId() {
    const bytes = crypto.getRandomValues(new Uint8Array(10));
    return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Gateway {
    /** `headers()` proves who is asking, and `onSignedOut()` is called when it no longer does. */
    constructor({ base, lang, headers, onSignedOut = () => {} }) {
        Object.assign(this, { base, lang, headers, onSignedOut });
    }

    get(route, query = {}) {
        return this.#json(route, { query: { lang: this.lang, ...query } });
    }

    post(route, body) {
        return this.#json(route, { body: { lang: this.lang, ...body } });
    }

    async open(route, { query, body, headers, signal }) {
        const address = `${this.base}/${route}${query ? `?${new URLSearchParams(query)}` : ""}`;
        const response = await fetch(address, {
            method: body ? "POST" : "GET",
            headers: { ...this.headers(), ...headers, ...(body && { "Content-Type": "application/json" }) },
            body: body && JSON.stringify(body),
            cache: "no-store",
            signal,
        }).catch(unanswered);
        if (response.ok) return response;
        if (response.status === 401) this.onSignedOut();
        throw new Refusal(response.status, (await response.json().catch(() => null)) ?? {});
    }

    async #json(route, request) {
        return (await this.open(route, request)).json().catch(unanswered);
    }
}

function unanswered() {
    throw new Refusal(0);
}

// Follows one turn to its `done`, across lost connections. EventSource cannot send a token or a body.
import { Refusal } from "./gateway.js";

// Four missed heartbeats, at their default interval: a phone that changed network gets no other sign.
const SILENCE_MS = 60_000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;

async function* frames(response, heard) {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (;;) {
        const { value, done } = await reader.read().catch(() => ({ done: true }));
        if (done) return;
        heard();
        const blocks = (rest + value).split("\n\n");
        rest = blocks.pop();
        for (const lines of blocks.map((block) => block.split("\n"))) {
            const field = (name) =>
                lines
                    .find((line) => line.startsWith(name))
                    ?.slice(name.length)
                    .trim();
            if (field("data:")) yield { id: field("id:"), event: JSON.parse(field("data:")) };
        }
    }
}

/**
 * Yields each event once, and `{type: "connection", lost}` as the connection goes and returns.
 * With a `request` it starts the turn; its `requestId` makes that safe to repeat.
 */
export async function* follow(gateway, { sessionId, requestId, request }, signal) {
    let [lastId, attempt, seq, wait] = [undefined, 0, -1, FIRST_RETRY_MS];
    while (!signal.aborted) {
        const connection = new AbortController();
        const hangUp = () => connection.abort();
        let silence;
        const heard = () => {
            clearTimeout(silence);
            silence = setTimeout(hangUp, SILENCE_MS);
        };
        const until = AbortSignal.any([signal, connection.signal]);
        heard();
        try {
            const common = { signal: until, headers: lastId && { "Last-Event-ID": lastId } };
            const response = await (request && !lastId
                ? gateway.open("stream-chat", { ...common, body: { ...request, sessionId, requestId } })
                : gateway.open(`events/${encodeURIComponent(sessionId)}`, {
                      ...common,
                      query: { requestId },
                  }));
            yield { type: "connection", lost: false };
            for await (const { id, event } of frames(response, heard)) {
                [lastId, wait] = [id ?? lastId, FIRST_RETRY_MS];
                if (event.type === "done") return yield event;
                if (event.attempt > attempt || (attempt && event.attempt === attempt && event.seq > seq)) {
                    ({ attempt, seq } = event);
                    yield event;
                }
            }
        } catch (error) {
            if (!(error instanceof Refusal && error.passing)) throw error;
        } finally {
            clearTimeout(silence);
            hangUp();
        }
        if (signal.aborted) return;
        yield { type: "connection", lost: true };
        await new Promise((resolve) => setTimeout(resolve, wait));
        wait = Math.min(2 * wait, LAST_RETRY_MS);
    }
}

// The flow's own time. It stands still while messages move, and then jumps to whatever is due next.

const clock = {
    ms: 0,
    // The soonest first.
    due: [],

    // A timeline has a date of its own.
    now: () => (plan.timeline?.startMs ?? Date.now()) + Math.round(clock.ms),

    after(ms, fire) {
        const event = { at: clock.ms + Math.max(Number(ms) || 0, 0), fire };
        const later = clock.due.findIndex((other) => other.at > event.at);
        clock.due.splice(later < 0 ? clock.due.length : later, 0, event);
        return event;
    },

    every(ms, fire) {
        const event = clock.after(ms, () => {
            // The same object goes back in, so that it can still be cancelled.
            const next = clock.after(ms, event.fire);
            clock.due[clock.due.indexOf(next)] = Object.assign(event, next);
            fire();
        });
        return event;
    },

    waitsFor: (event) => clock.due.includes(event),

    cancel(event) {
        if (clock.waitsFor(event)) clock.due.splice(clock.due.indexOf(event), 1);
    },

    advance() {
        const event = clock.due.shift();
        clock.ms = Math.max(clock.ms, event.at);
        event.fire();
    },

    // Puts a function node on this clock. `guarded` runs a callback and reports what it throws.
    install(sandbox, guarded) {
        const timer = (start) => (callback, ms, ...rest) => {
            const event = start(ms, () => guarded(() => callback(...rest)));
            return Object.assign(event, { unref: () => event });
        };
        const { now } = clock;
        sandbox.setTimeout = timer(clock.after);
        sandbox.setTimeout[util.promisify.custom] = (ms, value) =>
            new Promise((resolve) => clock.after(ms, () => resolve(value)));
        sandbox.setInterval = timer(clock.every);
        sandbox.clearTimeout = sandbox.clearInterval = clock.cancel;
        sandbox.Date = new Proxy(Date, {
            construct: (real, given) => new real(...(given.length ? given : [now()])),
            get: (real, name) => (name === "now" ? now : real[name]),
        });
    },
};

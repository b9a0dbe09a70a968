// Plays a timeline: each beat is a message or some time, and inject nodes fire on the flow's clock.

// Rounding must not carry a timer that ends with a beat over into the next.
const SLACK_MS = 1;

const tick = () => new Promise((resolve) => setTimeout(resolve, 1));

async function played(deadline) {
    const { beats, injects } = plan.timeline;
    const { record } = current;
    Object.assign(current, { beat: 0, answer: plan.timeline.answer });
    for (const [id, { onceMs, everyMs }] of Object.entries(injects)) {
        if (onceMs !== null) clock.after(onceMs, () => feed(id, {}));
        if (everyMs) clock.after(onceMs ?? 0, () => clock.every(everyMs, () => feed(id, {})));
    }
    record.ends = [];
    await quiet();
    for (const [at, beat] of beats.entries()) {
        current.beat = at;
        const before = record.count;
        if (beat.answer !== undefined) current.answer = beat.answer;
        for (const [id, message] of Object.entries(beat.calls ?? {})) feed(id, copy(message));
        for (const id of beat.hearers ?? []) hear(id, beat.topic, beat.text, beat.retain);
        if (beat.calls || beat.hearers) await quiet();
        const end = beat.untilMs ?? clock.ms + beat.ms;
        const isOver = () => beat.untilMs !== undefined && record.count > before;
        while (!isOver() && clock.due[0]?.at <= end + SLACK_MS) {
            if (endless || Date.now() > deadline) return { ...record, unfinished: true };
            const moved = moves;
            advance();
            // A schedule wakes each hour, and mostly sends nothing.
            await tick();
            if (moves !== moved) await quiet();
        }
        if (!isOver()) clock.ms = Math.max(clock.ms, end);
        record.ends.push(clock.ms / 1000);
    }
    return record;
}

async function quiet() {
    for (let still = 0; still < QUIET_TICKS && !endless; ) {
        const before = moves;
        await tick();
        still = moves === before ? still + 1 : 0;
    }
}

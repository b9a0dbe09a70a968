// Runs every copy of the tab at once, and reports. After `plans` and `stageFor`, this is the "On Start" code
// of one function node. The first plan feeds the examples, and each of the others plays a timeline.

const TICK_MS = 2;
// Node-RED cuts a warning at 1,000 characters.
const PIECE_CHARS = 900;

let ticks = 0;
setInterval(() => (ticks += 1), TICK_MS);

const stages = plans.map(stageFor);
// The global context outlives every deploy.
for (const key of global.keys()) global.set(JSON.stringify(key), undefined);
plans.forEach((plan, at) => global.set(plan.key, stages[at]));

stages[0].report = async (driver) => {
    let running = true;
    // A crash gives no notice, so an orderly stop must, and stay until that has gone out.
    driver.on("close", (done) => {
        if (!running) return done();
        node.warn("stopping");
        setTimeout(done, 200);
    });
    const deadline = Date.now() + plans[0].seconds * 1000;
    const [fed, ...timelines] = await Promise.all(stages.map((stage) => stage.run(deadline)));
    const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
    const report = JSON.stringify({ ...fed, timelines }).replace(/[^ -~]/g, escaped);
    for (let at = 0; at < report.length; at += PIECE_CHARS) {
        node.warn(`piece ${report.slice(at, at + PIECE_CHARS)}`);
    }
    running = false;
    node.warn("end");
};

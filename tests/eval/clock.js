// Loaded before the bench's Node-RED. Time stands still for flows until the judge moves it.
// Only the nodes that users time things with get simulated timers, so MQTT keep-alives run on real ones.
"use strict";
const http = require("node:http");
const Module = require("node:module");
const net = require("node:net");
const { setImmediate: nextTurn, setTimeout: sleep } = require("node:timers/promises");
const vm = require("node:vm");

const TIMED = /nodes[\\/]core[\\/](function[\\/]|sequence[\\/]|common[\\/]20-inject)|[\\/]cronosjs[\\/]/;
const LONGEST_TIMER = 2 ** 31 - 1;
const PATIENCE_MS = 8000;

const RealDate = Date;
const timers = new Set();
let now = RealDate.now();
let deploying = false;
let requests = 0;

RealDate.now = () => now;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, given, kind) => Reflect.construct(target, given.length ? given : [now], kind),
  apply: () => new RealDate(now).toString(),
});

class DateTimeFormat extends Intl.DateTimeFormat {
  format(date = now) {
    return super.format(date);
  }
  formatToParts(date = now) {
    return super.formatToParts(date);
  }
}
const simulatedIntl = Object.create(Intl, {
  DateTimeFormat: { value: new Proxy(DateTimeFormat, { apply: (kind, _, given) => new kind(...given) }) },
});
const createContext = vm.createContext;
vm.createContext = (sandbox = {}, ...rest) => createContext(Object.assign(sandbox, { Intl: simulatedIntl }), ...rest);

function starter(repeats) {
  return (run, delay, ...given) => {
    // Node.js does the same with a delay that is out of range.
    const wait = delay >= 1 && delay <= LONGEST_TIMER ? Math.trunc(delay) : 1;
    const timer = { due: now + wait, every: repeats && wait, run: () => run(...given), unref: () => timer };
    timers.add(timer);
    return timer;
  };
}

function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = now - seconds * 1000 - nanoseconds / 1e6;
  return [Math.floor(elapsed / 1000), (elapsed % 1000) * 1e6];
}

globalThis.simulated = {
  setTimeout: starter(false),
  setInterval: starter(true),
  clearTimeout: (timer) => timers.delete(timer),
  clearInterval: (timer) => timers.delete(timer),
  process: Object.create(process, { hrtime: { value: hrtime } }),
};
const compile = Module.prototype._compile;
Module.prototype._compile = function (source, file, ...rest) {
  const names = `const { ${Object.keys(simulated)} } = globalThis.simulated;`;
  return compile.call(this, TIMED.test(file) ? names + source : source, file, ...rest);
};

// Otherwise each exchange with the broker waits 40 ms for an acknowledgement.
const connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...given) {
  return connect.apply(this, given).setNoDelay(true);
};

const { events, hooks } = Module.createRequire(process.argv[1])("@node-red/util");
events.on("flows:stopping", () => (deploying = true));
events.on("flows:started", () => (deploying = false));
hooks.add("onReceive", ({ destination }) => void (requests += destination.node.type === "http request"));
hooks.add("onComplete", ({ node }) => void (requests -= requests > 0 && node.node.type === "http request"));

// Until no message is on a wire, and no deploy or HTTP request is under way.
async function settle() {
  const deadline = performance.now() + PATIENCE_MS;
  do {
    await (deploying || requests ? sleep(2) : nextTurn());
    if (performance.now() > deadline) {
      requests = 0;
      throw new Error("the flow never comes to rest");
    }
  } while (deploying || requests || process.getActiveResourcesInfo().includes("Immediate"));
}

async function advance(until) {
  for (;;) {
    await settle();
    let first;
    for (const timer of timers) if (timer.due <= until && !(first?.due <= timer.due)) first = timer;
    if (!first) break;
    now = first.due;
    if (first.every) first.due += first.every;
    else timers.delete(first);
    first.run();
  }
  now = until;
}

async function set(moment) {
  await settle();
  for (const timer of timers) timer.due += moment - now;
  now = moment;
}

// GET /set/<ms since 1970> jumps there, and /advance/<ms since 1970> runs every timer on the way.
http
  .createServer((request, response) => {
    const [, verb, moment] = request.url.split("/");
    (verb === "set" ? set : advance)(Number(moment)).then(
      () => response.end(),
      (error) => response.writeHead(500).end(error.message),
    );
  })
  .listen(Number(process.env.CLOCK_PORT), "127.0.0.1");

// Has the kernel shut this process in: from `seal()` on, it can compute and use the pipes that it has.
// Node's own permission model would not do. It lets signals and `node:sqlite` through, and by its
// documentation it does not hold against code that means harm.
const { spawnSync } = require("node:child_process");
const dgram = require("node:dgram");
const { once } = require("node:events");
const ffi = require("node:ffi");
const fs = require("node:fs");

// Beyond what it has when it is sealed. Most of that is only reserved, and differs between machines.
const MORE_KILOBYTES = 512n * 1024n;
// Ends a process that hangs after its worker has died.
const MOST_CPU_SECONDS = 600n;

// Linux's numbers, on x86-64 and on aarch64.
const COLUMN = { x64: 0, arm64: 1 }[process.arch];
const [ARCHITECTURE, SECCOMP, CLONE, CLONE3, IO_URING_SETUP] = [
    [0xc000003e, 0xc00000b7], [317, 277], [56, 220], [435, 435], [425, 425],
].map((numbers) => numbers[COLUMN]);
const ALLOWED = {
    read: [0, 63], write: [1, 64], writev: [20, 66], close: [3, 57],
    mmap: [9, 222], munmap: [11, 215], mremap: [25, 216], madvise: [28, 233], brk: [12, 214],
    mprotect: [10, 226], pkey_mprotect: [329, 288],
    futex: [202, 98], sched_yield: [24, 124], set_robust_list: [273, 99], rseq: [334, 293],
    // A function node's timeout runs in a thread with an event loop of its own.
    epoll_create1: [291, 20], eventfd2: [290, 19], pipe2: [293, 59],
    epoll_ctl: [233, 21], epoll_pwait: [281, 22], epoll_wait: [232],
    rt_sigaction: [13, 134], rt_sigprocmask: [14, 135], rt_sigreturn: [15, 139], restart_syscall: [219, 128],
    clock_gettime: [228, 113], clock_nanosleep: [230, 115], gettimeofday: [96, 169], getrandom: [318, 278],
    getpid: [39, 172], gettid: [186, 178], exit: [60, 93], exit_group: [231, 94],
};

// A filter is a list of BPF instructions: the operation, how many to skip if true and if false, and a value.
const [NUMBER_AT, ARCHITECTURE_AT, FIRST_ARGUMENT_AT] = [0, 4, 16];
const load = (offset) => [0x20, 0, 0, offset];
const answer = (value) => [0x06, 0, 0, value];
const [ALLOW, EPERM, ENOSYS] = [0x7fff0000, 0x50001, 0x50026].map(answer);
const ifEqual = (value, ...then) => [[0x15, 0, then.length, value], ...then];
const unlessEqual = (value, ...then) => [[0x15, then.length, 0, value], ...then];
const ifSet = (bit, ...then) => [[0x45, 0, then.length, bit], ...then];
const CLONE_THREAD = 0x10000;

const ONLY_COMPUTE = [
    load(ARCHITECTURE_AT),
    ...unlessEqual(ARCHITECTURE, EPERM),
    load(NUMBER_AT),
    ...Object.values(ALLOWED).flatMap((numbers) => (COLUMN in numbers ? ifEqual(numbers[COLUMN], ALLOW) : [])),
    // A filter cannot see the flags of `clone3`. Told that there is none, libc uses `clone`.
    ...ifEqual(CLONE3, ENOSYS),
    ...ifEqual(CLONE, load(FIRST_ARGUMENT_AT), ...ifSet(CLONE_THREAD, ALLOW)),
    EPERM,
];
const NO_IO_URING = [load(NUMBER_AT), ...ifEqual(IO_URING_SETUP, ENOSYS), ALLOW];

const { lib: system } = ffi.dlopen(null);

function call(name, types, ...given) {
    if (system.getFunction(name, { arguments: types, return: "i32" })(...given) !== 0) throw new Error(`The system refused ${name}`);
}

function filter(instructions) {
    if (COLUMN === undefined) throw new Error(`There is no seccomp filter for ${process.arch}`);
    // The instructions follow the `sock_fprog` that points to them.
    const program = Buffer.alloc(16 + 8 * instructions.length);
    program.writeUInt16LE(instructions.length);
    program.writeBigUInt64LE(ffi.getRawPointer(program) + 16n, 8);
    instructions.forEach(([operation, ifTrue, ifFalse, value], at) => {
        program.set([operation, 0, ifTrue, ifFalse], 16 + 8 * at);
        program.writeUInt32LE(value, 20 + 8 * at);
    });
    const [NO_NEW_PRIVILEGES, SET_FILTER, ALL_THREADS] = [38, 1n, 1n];
    call("prctl", ["i32", "u64", "u64", "u64", "u64"], NO_NEW_PRIVILEGES, 1n, 0n, 0n, 0n);
    try {
        call("syscall", ["u64", "u64", "u64", "pointer"], BigInt(SECCOMP), SET_FILTER, ALL_THREADS, program);
    } catch {
        throw new Error("The kernel takes no seccomp filter");
    }
}

function limit(resource, most) {
    call("setrlimit", ["i32", "pointer"], resource, Buffer.from(new BigUint64Array([most, most]).buffer));
}

// To be called first. Node opens an io_uring as it starts, whose work no filter sees, so it starts again without.
function prepare() {
    if (process.platform !== "linux" || process.env.WITHOUT_IO_URING) return;
    filter(NO_IO_URING);
    const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
    process.execve(process.execPath, command, { ...process.env, WITHOUT_IO_URING: "1" });
}

const ATTEMPTS = {
    "read a file": () => fs.openSync(__filename),
    "open a socket": () => once(dgram.createSocket("udp4").bind(0, "127.0.0.1"), "listening"),
    "signal a process": () => process.kill(process.ppid, 0),
    "start a process": () => {
        const { error } = spawnSync(process.execPath, ["--version"], { stdio: "ignore" });
        if (error) throw error;
    },
};

async function verify() {
    for (const [what, attempt] of Object.entries(ATTEMPTS)) {
        const failed = await Promise.try(attempt).then(() => false, () => true);
        if (!failed) throw new Error(`Code in the sandbox could still ${what}`);
    }
}

// Throws unless it holds.
async function seal() {
    const [CPU, DATA, CORE] = [0, 2, 4];
    // Node's own way out inspects its descriptors, and crashes when it may not.
    process.on("exit", (status) => call("_exit", ["i32"], status));
    limit(CORE, 0n);
    limit(CPU, MOST_CPU_SECONDS);
    if (process.platform === "darwin") {
        const profile = "(version 1) (deny default)";
        call("sandbox_init", ["string", "u64", "pointer"], profile, 0n, Buffer.alloc(8));
    } else {
        const [, kilobytes] = /VmData:\s*(\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"));
        limit(DATA, (BigInt(kilobytes) + MORE_KILOBYTES) * 1024n);
        filter(ONLY_COMPUTE);
    }
    await verify();
}

module.exports = { prepare, seal };

// Reads Markdown's blocks into plain objects. Half-written text, such as an open fence, reads as if closed.

const FENCE = /^( *)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) +/;
const DIVIDER_CELL = /^:?-+:?$/;
const DEEPEST = 12;

const indentOf = (line) => line.search(/[^ ]|$/);
const dedent = (line, most) => line.slice(Math.min(most, indentOf(line)));
const isNumbered = (item) => /\d/.test(item[2]);

export function readBlocks(text) {
    return blocksOf(text.split(/\r\n?|\n/), 0);
}

function blocksOf(lines, depth) {
    if (depth > DEEPEST) return [{ kind: "paragraph", text: lines.join("\n") }];
    const blocks = [];
    for (let at = 0; at < lines.length;) {
        if (lines[at].trim()) {
            const [block, next] = readerAt(lines, at)(lines, at, depth);
            blocks.push(block);
            at = next;
        } else at += 1;
    }
    return blocks;
}

function readerAt(lines, at) {
    const line = lines[at];
    if (FENCE.test(line)) return code;
    if (HEADING.test(line)) return heading;
    if (RULE.test(line)) return rule;
    if (QUOTE.test(line)) return quote;
    if (ITEM.test(spaced(line))) return list;
    return startsTable(line, lines[at + 1] ?? "") ? table : paragraph;
}

function spaced(line) {
    return line.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length));
}

function endOf(lines, from, belongs) {
    let at = from;
    while (at < lines.length && belongs(lines[at], at)) at += 1;
    return at;
}

function code(lines, at) {
    const [, indent, fence, language] = FENCE.exec(lines[at]);
    const closes = (line) => line.startsWith(fence) && !line.replaceAll(fence[0], "");
    const end = endOf(lines, at + 1, (line) => !closes(line.trim()));
    const text = lines.slice(at + 1, end).map((line) => dedent(line, indent.length));
    return [{ kind: "code", language, text: text.join("\n") }, end + 1];
}

function heading(lines, at) {
    const [, marks, text] = HEADING.exec(lines[at]);
    return [{ kind: "heading", level: marks.length, text }, at + 1];
}

function rule(_, at) {
    return [{ kind: "rule" }, at + 1];
}

function quote(lines, at, depth) {
    const end = endOf(lines, at, (line) => QUOTE.test(line));
    const inner = lines.slice(at, end).map((line) => line.replace(QUOTE, ""));
    return [{ kind: "quote", blocks: blocksOf(inner, depth + 1) }, end];
}

/** Models indent as they please, so whatever is two spaces deeper than a marker belongs to its item. */
function list(lines, from, depth) {
    const first = ITEM.exec(spaced(lines[from]));
    const items = [];
    let at = from;
    while (at < lines.length && !RULE.test(lines[at])) {
        const item = ITEM.exec(spaced(lines[at]));
        if (!item || isNumbered(item) !== isNumbered(first)) break;
        const end = endOf(
            lines,
            at + 1,
            (line) => !line.trim() || indentOf(spaced(line)) > item[1].length + 1,
        );
        const rest = lines.slice(at + 1, end).map((line) => dedent(spaced(line), item[0].length));
        items.push(blocksOf([spaced(lines[at]).slice(item[0].length), ...rest], depth + 1));
        at = end;
    }
    return [{ kind: "list", start: isNumbered(first) ? parseInt(first[2], 10) : null, items }, at];
}

function cellsOf(line) {
    const cells = line
        .trim()
        .replace(/^\|/, "")
        .split(/(?<!\\)\|/);
    if (!cells.at(-1)) cells.pop();
    return cells.map((cell) => cell.trim().replaceAll("\\|", "|"));
}

function startsTable(line, next) {
    if (!line.includes("|") || !next.includes("|") || !next.includes("-")) return false;
    return cellsOf(next).every((cell) => DIVIDER_CELL.test(cell));
}

function table(lines, at) {
    const end = endOf(lines, at + 2, (line) => line.includes("|"));
    const [head, divider, ...rows] = lines.slice(at, end).map(cellsOf);
    const aligns = divider.map((cell) =>
        cell.endsWith(":") ? (cell[0] === ":" ? "center" : "right") : null,
    );
    return [{ kind: "table", head, aligns, rows }, end];
}

function paragraph(lines, from) {
    const end = endOf(lines, from + 1, (line, at) => line.trim() && readerAt(lines, at) === paragraph);
    return [{ kind: "paragraph", text: lines.slice(from, end).join("\n").trim() }, end];
}

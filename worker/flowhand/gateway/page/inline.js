// Markdown within a line. HTML stays text, and an image becomes a link, so an answer loads nothing.
import { html } from "./dom.js";

// Every span has a longest length, so that a run of marks that never close is read in linear time.
const SPAN = new RegExp(
    [
        /\\(?<escaped>[!-/:-@[-`{-~])/,
        /(?<!`)(?<ticks>`{1,4})(?!`)(?<code>.{1,2000}?)(?<!`)\k<ticks>(?!`)/,
        /(?<image>!)?\[(?<label>[^[\]]{0,500})\]\((?<target>(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})(?: "[^"]{0,200}")?\)/,
        /<(?<bracketed>https?:\/\/[^\s<>]{1,2000})>/,
        /(?<bare>https?:\/\/[\w\-.~:/?#@!$&+,;=%]{0,2000}[\w/#=])/,
        /(?<stars>\*{1,3})(?![\s*])(?<starred>.{1,1000}?)(?<![\s\\])(?<!\s\*{1,2})\k<stars>(?!\*)(?<=[^*]\k<stars>|\*{3})/,
        /(?<![\p{L}\p{N}_.])(?<bars>_{1,3})(?![\s_])(?<barred>.{1,1000}?)(?<![\s_])\k<bars>(?![\p{L}\p{N}_])/u,
        /~~(?!\s)(?<struck>.{1,1000}?)~~/,
    ]
        .map((pattern) => pattern.source)
        .join("|"),
    "gsu",
);
const SCHEMES = ["http:", "https:", "mailto:"];
const DEEPEST = 6;

export function inline(text, depth = 0) {
    if (depth > DEEPEST) return [text];
    const parts = [];
    let at = 0;
    for (const match of text.matchAll(SPAN)) {
        parts.push(text.slice(at, match.index), span(match, depth + 1));
        at = match.index + match[0].length;
    }
    return [...parts, text.slice(at)];
}

function span({ 0: whole, groups: found }, depth) {
    if (found.escaped) return found.escaped;
    if (found.code) return html("code", {}, found.code.replace(/^ (.+) $/s, "$1"));
    if (found.struck) return html("del", {}, inline(found.struck, depth));
    if (found.target) {
        const label = found.label ? inline(found.label, depth) : found.target;
        return link(found.target, label, found.image && "image") ?? whole;
    }
    const address = found.bracketed ?? found.bare;
    if (address) return link(address, address) ?? whole;
    const marks = (found.stars ?? found.bars).length;
    const inner = inline(found.starred ?? found.barred, depth);
    return marks === 1
        ? html("em", {}, inner)
        : html("strong", {}, marks === 3 ? html("em", {}, inner) : inner);
}

function link(target, label, look) {
    const url = URL.canParse(target) ? new URL(target) : null;
    if (!SCHEMES.includes(url?.protocol)) return null;
    const attributes = { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" };
    return html("a", { ...attributes, class: look }, label);
}

// Markdown becomes elements that are made here, with the answer's words as their text. No HTML is ever parsed.
markdown(text) {
  const h = Vue.h;
  const lines = text.split(/\r?\n/);
  const take = (pattern) => {
    const until = lines.findIndex((line) => !pattern.test(line));
    return lines.splice(0, until < 0 ? lines.length : until);
  };
  const cells = (row, tag) => row.trim().replace(/^\||\|$/g, "").split("|").map((cell) => h(tag, this.spans(cell.trim())));
  const ITEM = /^(\s*)(?:[-*+]|(\d{1,9})[.)])\s+(.*)/;
  const blocks = [];
  while (lines.length) {
    const line = lines[0];
    const fence = /^\s*(`{3,}|~{3,})/.exec(line);
    if (fence) {
      lines.shift();
      const code = take({ test: (each) => !each.trim().startsWith(fence[1]) });
      lines.shift();
      blocks.push(h("pre", { tabindex: 0 }, h("code", code.join("\n"))));
    } else if (/^\s*([-*_]{3,}\s*)?$/.test(line)) {
      if (lines.shift().trim()) blocks.push(h("hr"));
    } else if (/^#{1,6}\s/.test(line)) {
      blocks.push(h("h4", this.spans(lines.shift().replace(/^#+\s+/, ""))));
    } else if (ITEM.test(line)) {
      const items = take(ITEM).map((each) => ITEM.exec(each));
      const item = ([, indent, number, words]) => {
        const style = { marginLeft: indent.length * 0.4 + "em", listStyleType: number ? "decimal" : "disc" };
        return h("li", { value: number, style }, this.spans(words));
      };
      blocks.push(h(items[0][2] ? "ol" : "ul", items.map(item)));
    } else if (/^\s*\|/.test(line) && /^[\s|:-]+$/.test(lines[1] || "")) {
      const rows = take(/^\s*\|/).map((row, at) => at !== 1 && h("tr", cells(row, at ? "td" : "th")));
      blocks.push(h("table", h("tbody", rows)));
    } else if (line.startsWith(">")) {
      blocks.push(h("blockquote", this.spans(take(/^>/).map((each) => each.slice(1).trim()).join("\n"))));
    } else {
      const paragraph = [lines.shift()].concat(take(/^(?!\s*(?:$|```|~~~|[|>]|(?:#+|[-*+]|\d+[.)])\s))/));
      blocks.push(h("p", this.spans(paragraph.join("\n"))));
    }
  }
  return h("div", { dir: "auto" }, blocks);
},
// A link shows its address. An image is only a link, since loading it would tell its host something.
spans(text) {
  const SPAN = /(`[^`\n]+`|\*\*[^\n]+?\*\*|\B\*[^\s*][^*\n]*\*\B|!?\[[^[\]\n]*\]\(https?:\/\/[^\s()]+\))/;
  return text.split(SPAN).map((part, at) => {
    if (at % 2 === 0) return part;
    if (part.startsWith("`")) return Vue.h("code", part.slice(1, -1));
    if (part.startsWith("**")) return Vue.h("strong", this.spans(part.slice(2, -2)));
    if (part.startsWith("*")) return Vue.h("em", this.spans(part.slice(1, -1)));
    const [, label, href] = /\[(.*?)\]\((.*)\)/.exec(part);
    return [label + " (", Vue.h("a", { href, target: "_blank", rel: "noopener noreferrer" }, href), ")"];
  });
},

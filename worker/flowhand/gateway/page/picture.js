// Draws a proposal's flow. Each mark has a sign and a line style as well as a colour.
import { iconButton } from "./controls.js";
import { html, svg } from "./dom.js";
import { MARKS, sceneOf } from "./scene.js";

const SIGNS = { added: "+", changed: "~", removed: "−" };
const MARGIN = 26;
const SMALLEST_SCALE = 0.35;
const TINTS = [
    [/^(inject|complete|catch|status|link )/, "#7da2c9"],
    [/^debug$/, "#6aa564"],
    [/^(function|template|exec)$/, "#f5a356"],
    [/^(switch|change|range|rbe|split|join|sort|batch|csv|html|json|xml|yaml)$/, "#d9c93e"],
    [/^(delay|trigger)$/, "#a08ce6"],
    [/^(mqtt|http|websocket|tcp|udp)/, "#c589c5"],
];

function portY(box, port) {
    return box.top + box.height / 2 + 13 * (port - (box.outputs - 1) / 2);
}

function drawWire({ from, port, to, mark }) {
    const [x1, y1, x2, y2] = [from.left + from.width, portY(from, port), to.left, to.top + to.height / 2];
    const pull = x2 > x1 ? Math.max(20, Math.min(75, (x2 - x1) / 2 + Math.abs(y2 - y1) / 4)) : 90;
    const d = `M${x1} ${y1}C${x1 + pull} ${y1} ${x2 - pull} ${y2} ${x2} ${y2}`;
    return svg("path", { class: `wire ${mark ?? ""}`, d });
}

function drawBox(box, wiredTo, t) {
    const { node, label, mark, left, top, width, height } = box;
    const color = TINTS.find(([types]) => types.test(node.type))?.[1] ?? "#9aa3ad";
    const port = (x, y) => svg("rect", { class: "port", x: x - 4, y: y - 4, width: 8, height: 8, rx: 2 });
    const corner = { x: left + width - 8, y: top - 3 };
    return svg(
        "g",
        { class: `node ${mark ?? ""} ${node.d ? "disabled" : ""}`, color },
        svg("title", {}, [label, node.type, mark && t(`diff.${mark}`)].filter(Boolean).join(" · ")),
        svg("rect", { class: "body", x: left, y: top, width, height, rx: 6 }),
        svg("text", { class: "label", x: left + width / 2, y: top + height / 2 }, label),
        label && wiredTo.has(box) && port(left, top + height / 2),
        label && Array.from({ length: box.outputs }, (_, at) => port(left + width, portY(box, at))),
        mark && svg("circle", { class: "badge", cx: corner.x, cy: corner.y, r: 8.5 }),
        mark && svg("text", { class: "sign", ...corner }, SIGNS[mark]),
    );
}

function legend(diff, flowId, t) {
    return MARKS.map((mark) => {
        const count = diff[mark].filter(({ id }) => id !== flowId).length;
        const sign = html("b", { "aria-hidden": "true" }, SIGNS[mark]);
        return count > 0 && html("span", { class: mark }, sign, `${t(`diff.${mark}`)}: ${count}`);
    });
}

/** Nothing, for a proposal that is not about a flow. */
export function picture(proposal, t) {
    if (!proposal.flow) return null;
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = "13px system-ui, sans-serif";
    const { boxes, wires, bounds } = sceneOf(proposal, (text) => pen.measureText(text).width);
    if (!boxes.length) return null;
    const [width, height] = [bounds.width + 2 * MARGIN, bounds.height + 2 * MARGIN];
    const viewBox = `${bounds.left - MARGIN} ${bounds.top - MARGIN} ${width} ${height}`;
    const wiredTo = new Set(wires.map(({ to }) => to));
    const drawing = svg(
        "svg",
        { viewBox, role: "img", "aria-label": t("proposal.picture") },
        wires.map(drawWire),
        boxes.map((box) => drawBox(box, wiredTo, t)),
    );
    const canvas = html("div", { class: "canvas", tabindex: 0 }, drawing);
    const caption = html(
        "figcaption",
        {},
        legend(proposal.diff, proposal.flowId, t),
        zoomer(canvas, width, t),
    );
    return html("figure", {}, canvas, caption);
}

/** The picture shrinks to fit. This button, shown only then, gives it its full size and lets it scroll. */
function zoomer(canvas, width, t) {
    const zoom = (full) => {
        button.setAttribute("aria-pressed", String(full));
        const minWidth = `${full ? width : width * SMALLEST_SCALE}px`;
        Object.assign(canvas.firstChild.style, { minWidth, maxWidth: `${width}px` });
        centreOnChange(canvas);
    };
    const button = iconButton(t("proposal.zoom"), "zoom", () =>
        zoom(button.getAttribute("aria-pressed") === "false"),
    );
    zoom(false);
    let shownWidth = 0;
    new ResizeObserver(() => {
        if (!shownWidth) centreOnChange(canvas);
        shownWidth = canvas.clientWidth;
        button.style.visibility = shownWidth < width ? "" : "hidden";
    }).observe(canvas);
    return button;
}

function centreOnChange(canvas) {
    const node = canvas.querySelector(".badge")?.parentNode.getBoundingClientRect();
    const frame = canvas.getBoundingClientRect();
    const offset = (start, size) => node[start] - frame[start] + (node[size] - frame[size]) / 2;
    if (node) canvas.scrollBy(offset("left", "width"), offset("top", "height"));
}

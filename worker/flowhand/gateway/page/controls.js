// Icons, buttons and pickers.
import { fill, html, svg } from "./dom.js";

const ICONS = {
    check: "M5 12.5l4.5 4.5L19 7.5",
    close: "M6 6l12 12M18 6L6 18",
    copy: "M9 9h11v11H9zM15 5V4H4v11h1",
    import: "M12 4v11M7 10l5 5 5-5M5 20h14",
    leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
    menu: "M4 7h16M4 12h16M4 17h16",
    plus: "M12 5v14M5 12h14",
    send: "M12 19V5M6 11l6-6 6 6",
    stop: "M7 7h10v10H7z",
    trash: "M4 7h16M10 4h4M6.5 7l1 13h9l1-13",
    zoom: "M14 4h6v6M20 4l-6 6M10 20H4v-6M4 20l6-6",
    undo: "M8 5L4 9l4 4M4 9h10a5 5 0 010 10h-4",
};

export function icon(name) {
    const attributes = { class: `icon ${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" };
    return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

export function logo(size) {
    const src = new URL("icon.svg", import.meta.url);
    return html("img", { class: "logo", alt: "", src, width: size, height: size });
}

export function button(label, iconName, onclick, look = "") {
    const attributes = { type: "button", class: `button ${look}`, onclick };
    return html("button", attributes, iconName && icon(iconName), html("span", {}, label));
}

export function iconButton(label, iconName, onclick, look = "") {
    const attributes = { type: "button", class: `tool ${look}`, title: label, "aria-label": label, onclick };
    return html("button", attributes, icon(iconName));
}

/** `choices` are pairs of a value and its label. */
export function picker(label, choices, chosen, choose) {
    const onchange = (event) => choose(event.target.value);
    return offer(html("select", { "aria-label": label, title: label, onchange }), choices, chosen);
}

export function offer(select, choices, chosen) {
    const option = ([value, label]) => html("option", { value, selected: value === chosen }, label);
    return fill(select, choices.map(option));
}

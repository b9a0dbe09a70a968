// Builds elements. A string among the children is always a text node.

function filled(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
        else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
    }
    return fill(element, children);
}

/** Replaces the children. Lists are flattened, and what is falsy is left out. */
export function fill(element, ...children) {
    element.replaceChildren();
    for (const child of children.flat(Infinity)) if (child) element.append(child);
    return element;
}

export function html(tag, attributes = {}, ...children) {
    return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
    return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

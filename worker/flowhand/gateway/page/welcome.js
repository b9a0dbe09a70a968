// What an empty conversation shows.
import { logo } from "./controls.js";
import { html } from "./dom.js";

const STARTERS = 4;

/** The chosen scenario's starter questions, or else the first of several scenarios. */
export function welcome(scenarios, chosen, t, ask) {
    const scenario = scenarios[chosen];
    const starters =
        scenario?.prompt ?? Object.values(scenarios).flatMap(({ prompt }) => prompt?.slice(0, 1) ?? []);
    const starter = (text) =>
        html("button", { type: "button", class: "starter", onclick: () => ask(text) }, text);
    return [
        logo(48),
        html("h2", {}, t("welcome")),
        html("p", { class: "muted" }, scenario?.description || t("promise")),
        html("div", { class: "starters" }, starters.slice(0, scenario ? undefined : STARTERS).map(starter)),
    ];
}

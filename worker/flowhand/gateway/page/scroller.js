// Keeps the end of a growing conversation in view, unless the user has scrolled up to read.
import { html } from "./dom.js";

const NEAR_PX = 40;

const topOf = (element) => element.getBoundingClientRect().top;

export class Scroller {
    #following = true;
    #top = 0;

    constructor(content) {
        // Unfolding a tool call makes the content grow too, and must not move it away.
        const onclick = (event) => (this.#following &&= !event.target.closest("summary"));
        this.element = html("div", { class: "scroller", onscroll: () => this.#scrolled(), onclick }, content);
        const observer = new ResizeObserver(() => this.#following && this.toEnd());
        observer.observe(content);
        observer.observe(this.element);
    }

    toEnd() {
        this.#following = true;
        const { element } = this;
        const last = [...element.querySelectorAll(".turn")].at(-1);
        // A new proposal is read from its plain words down, so it stops there.
        const card = last?.querySelector('.proposal[data-status="open"]');
        if (!card) element.scrollTop = last ? element.scrollHeight : 0;
        else element.scrollTop += Math.max(0, topOf(card) - topOf(element) - NEAR_PX);
    }

    #scrolled() {
        const { scrollTop, scrollHeight, clientHeight } = this.element;
        if (scrollHeight - scrollTop - clientHeight < NEAR_PX) this.#following = true;
        else if (scrollTop < this.#top) this.#following = false;
        this.#top = scrollTop;
    }
}

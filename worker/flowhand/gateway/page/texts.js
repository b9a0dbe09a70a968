// The page's own words, from texts/<tag>.json.

export const LANGUAGES = {
    "en-US": "English",
    de: "Deutsch",
    "es-ES": "Español",
    fr: "Français",
    "pt-BR": "Português",
    ru: "Русский",
    ja: "日本語",
    ko: "한국어",
    "zh-CN": "简体中文",
    "zh-TW": "繁體中文",
};

/** The first of the wanted tags that has texts, or else English. */
export function nearestLanguage(wanted) {
    for (const tag of wanted) {
        const [language, ...rest] = tag.toLowerCase().split(/[-_]/);
        if (language === "zh") {
            const traditional = !rest.includes("hans") && rest.some((part) => /^(hant|tw|hk|mo)$/.test(part));
            return traditional ? "zh-TW" : "zh-CN";
        }
        const found = Object.keys(LANGUAGES).find((known) => known.split("-")[0] === language);
        if (found) return found;
    }
    return "en-US";
}

/** Gives `t(key, values)`, whose `tag` is its language. `more` are the texts of whoever embeds the chat. */
export async function loadTexts(tag, more = {}) {
    const response = await fetch(new URL(`texts/${tag}.json`, import.meta.url));
    if (!response.ok) throw new Error(`The texts for ${tag} did not load: HTTP ${response.status}`);
    const texts = { ...(await response.json()), ...more };
    const t = (key, values = {}) => (texts[key] ?? key).replace(/\{\{(\w+)\}\}/g, (_, name) => values[name]);
    return Object.assign(t, { tag });
}

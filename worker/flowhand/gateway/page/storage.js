// What the browser remembers. Where storage is blocked or full, it lasts until the page is left.

function shelf(name) {
    const unstored = new Map();
    return {
        get(key) {
            try {
                return unstored.get(key) ?? window[name].getItem(`flowhand.${key}`) ?? "";
            } catch {
                return "";
            }
        },
        set(key, value) {
            try {
                if (value) window[name].setItem(`flowhand.${key}`, value);
                else window[name].removeItem(`flowhand.${key}`);
                unstored.delete(key);
            } catch {
                unstored.set(key, value);
            }
        },
    };
}

export const forBrowser = shelf("localStorage");
export const forTab = shelf("sessionStorage");

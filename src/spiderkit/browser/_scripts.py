"""What is run inside a page."""

# Ends once the page has not changed for half a second, or has kept changing for two seconds.
# A page with nothing to read is given the two seconds, as it may be waiting for a timer.
# Gives whether the page has loaded.
WAIT_UNTIL_STILL = """async () => {
    let changed = true;
    const observer = new MutationObserver(() => { changed = true; });
    observer.observe(document, {subtree: true, childList: true, characterData: true});
    for (let turn = 0; turn < 4 && (changed || !document.body?.innerText.trim()); turn++) {
        changed = false;
        await new Promise(resolve => setTimeout(resolve, 500));
    }
    observer.disconnect();
    return document.readyState === "complete";
}"""

# Gives null if the markup is longer than the limit. The copy is inert: it runs and loads nothing.
MARKUP = """([limit, url]) => {
    const inert = document.implementation.createHTMLDocument();
    // A parser cannot see into a shadow tree, so each becomes its host's first content.
    const copy = node => {
        const clone = inert.importNode(node, true);
        if (!node.querySelectorAll) return clone;
        const clones = [clone, ...clone.querySelectorAll("*")];
        [node, ...node.querySelectorAll("*")].forEach((host, index) => {
            const hidden = host.shadowRoot?.childNodes;
            if (hidden) clones[index].prepend(...[...hidden].map(copy));
        });
        return clone;
    };
    if (!document.documentElement) return "";
    const root = copy(document.documentElement);
    for (const unseen of root.querySelectorAll("noscript")) unseen.remove();
    if (location.href.split("#")[0] !== url && !root.querySelector("base[href]")) {
        const base = Object.assign(inert.createElement("base"), {href: location.href});
        root.querySelector("head")?.prepend(base);
    }
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    const markup = doctype + root.outerHTML;
    return markup.length > limit ? null : markup;
}"""

"""What is run inside a page."""

# Ends once the page has not changed for half a second, or has kept changing for two seconds.
# A page with nothing to read is given the two seconds, as it may be waiting for a timer.
WAIT_UNTIL_STILL = """async () => {
    let changed = true;
    const observer = new MutationObserver(() => { changed = true; });
    observer.observe(document, {subtree: true, childList: true, characterData: true});
    for (let turn = 0; turn < 4 && (changed || !document.body?.innerText.trim()); turn++) {
        changed = false;
        await new Promise(resolve => setTimeout(resolve, 500));
    }
    observer.disconnect();
    return document.readyState !== "loading";
}"""

# Gives null if the markup is longer than the limit. It spoils the page, so it comes last.
MARKUP = """([limit, url]) => {
    // A parser cannot see into shadow trees, so each becomes its host's first content.
    const flatten = node => {
        for (const host of node.querySelectorAll("*")) {
            if (!host.shadowRoot) continue;
            shadows.push(host.shadowRoot);
            flatten(host.shadowRoot);
        }
    };
    const shadows = [];
    flatten(document);
    for (const unseen of document.querySelectorAll("noscript")) unseen.remove();
    const moved = location.href.split("#")[0] !== url;
    if (moved && !document.querySelector("base[href]")) {
        const base = Object.assign(document.createElement("base"), {href: location.href});
        document.head?.prepend(base);
    }
    const root = document.documentElement;
    let markup = root ? `${root.outerHTML}` : "";
    if (shadows.length && root.getHTML) {
        const tags = root.cloneNode(false).outerHTML;
        const end = tags.lastIndexOf("</");
        markup = tags.slice(0, end) + root.getHTML({shadowRoots: shadows}) + tags.slice(end);
    }
    if (document.doctype) markup = new XMLSerializer().serializeToString(document.doctype) + markup;
    return markup.length > limit ? null : markup;
}"""

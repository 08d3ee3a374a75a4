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
    // Rules that a script gave to a style sheet are in no element's text.
    const rules = sheet => [...sheet.cssRules].map(rule => rule.cssText).join("\\n")
        .replace(/<\\/(?=style)/gi, "<\\\\/");
    const adopted = tree => tree.adoptedStyleSheets.map(
        sheet => Object.assign(inert.createElement("style"), {textContent: rules(sheet)}));
    // A parser cannot see into a shadow tree, so each becomes its host's first content.
    const copy = node => {
        const clone = inert.importNode(node, true);
        if (!node.querySelectorAll) return clone;
        const clones = [clone, ...clone.querySelectorAll("*")];
        [node, ...node.querySelectorAll("*")].forEach((each, index) => {
            if (each.localName === "style" && each.sheet && isExtended(each)) {
                clones[index].textContent = rules(each.sheet);
            }
            const tree = each.shadowRoot;
            if (tree) clones[index].prepend(...[...tree.childNodes].map(copy), ...adopted(tree));
        });
        return clone;
    };
    // The text is kept where it can be, since Chromium drops the rules that it does not know.
    const isExtended = style => {
        const written = new CSSStyleSheet();
        written.replaceSync(style.textContent);
        const own = [...style.sheet.cssRules].filter(rule => !(rule instanceof CSSImportRule));
        return own.length !== written.cssRules.length;
    };
    if (!document.documentElement) return "";
    const root = copy(document.documentElement);
    root.querySelector("head")?.append(...adopted(document));
    for (const unseen of root.querySelectorAll("noscript")) unseen.remove();
    if (location.href.split("#")[0] !== url && !root.querySelector("base[href]")) {
        const base = Object.assign(inert.createElement("base"), {href: location.href});
        root.querySelector("head")?.prepend(base);
    }
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    const markup = doctype + root.outerHTML;
    return markup.length > limit ? null : markup;
}"""

# Scrolls the page and its large panes to their ends, a screen at a time so that all is seen.
# Gives whether anything moved.
SCROLL_TO_END = """async () => {
    const isPane = each => each.clientHeight > innerHeight / 4
        && each.scrollHeight > each.clientHeight
        && /auto|scroll/.test(getComputedStyle(each).overflowY);
    const panes = [...document.querySelectorAll("body, body *")].filter(isPane);
    let moved = false;
    for (const pane of [document.scrollingElement, ...panes].filter(Boolean)) {
        const end = pane.scrollHeight - pane.clientHeight;
        const step = Math.max(pane.clientHeight, (end - pane.scrollTop) / 30);
        for (let top = pane.scrollTop; top < end - 1;) {
            pane.scrollTo({top: top += step, behavior: "instant"});
            moved = true;
            await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
        }
    }
    return moved;
}"""

# A long list may keep only the rows that are in view, and a screenshot starts at the top.
SCROLL_TO_TOP = """async () => {
    for (const each of document.querySelectorAll("*")) {
        if (each.scrollTop) each.scrollTo({top: 0, behavior: "instant"});
    }
    await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""

# Clicks what says "load more" or the like. A link to another page is left to the crawl.
# Gives whether there was any.
CLICK_LOAD_MORE = r"""() => {
    const label = new RegExp("^(" + [
        "(load|show) (\\d+ )?(more|older)( \\p{L}+){0,2}",
        "(view |see )?more (results|posts|items|articles|products|stories|comments)",
        "(mehr|weitere)( \\p{L}+)? (laden|anzeigen)",
        "(afficher|charger) plus( de \\p{L}+)?",
        "(cargar|mostrar) más( \\p{L}+)?",
        "(carregar|mostrar) mais",
        "(carica|mostra) altr[oi]",
        "meer laden|laad meer|toon meer",
        "(показать|загрузить) ещ[её]",
        "もっと見る|加载更多|더 ?보기",
    ].join("|") + ")( \\d+)?$", "iu");
    const words = text => text.replace(/[^\p{L}\d]+/gu, " ").trim();
    const isLink = each => each.matches("a[href]")
        && !/^(#?$|#[^/!]|javascript:)/i.test(each.getAttribute("href"));
    const clickable = "button, a, [role=button], [onclick], [type=button]";
    const found = [...document.querySelectorAll(clickable)]
        .filter(each => each.textContent.length < 500 && !each.disabled && !isLink(each))
        .filter(each => label.test(words(each.innerText || each.value || each.ariaLabel || "")))
        .filter(each => each.checkVisibility());
    for (const each of found) {
        if (!found.some(other => other !== each && each.contains(other))) each.click();
    }
    return found.length > 0;
}"""

# The amounts of text, links and height, which a ticking clock does not change.
CONTENT = r"""() => [
    document.body?.innerText.replace(/\d/g, "").length,
    document.querySelectorAll("a[href], img").length,
    document.documentElement?.scrollHeight,
]"""

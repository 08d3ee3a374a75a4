import spiderkit

crawl = spiderkit.crawl("https://example.org/", follow=False)
with spiderkit.export.RowWriter("quotes.jsonl") as out:
    for page in crawl:
        if page.data is None:
            for quote in page.css("div.quote"):
                context = {"text": quote.css("span.text::text").get()}
                crawl.follow(page, quote.css("a.more"), data=context)
            crawl.follow(page, page.css("li.next a"))
        elif page.ok:
            out.write(page, {**page.data, "year": page.css(".year::text").re_first(r"\d+")})

import spiderkit

with spiderkit.export.RowWriter("quotes.jsonl") as out:
    for page in spiderkit.crawl("https://example.org/", follow=False):
        for quote in page.css("div.quote"):
            row = {
                "text": quote.css("span.text::text").get(),
                "author": quote.css("small.author::text").get(),
                "tags": quote.css("a.tag::text").getall(),
            }
            out.write(page, row)

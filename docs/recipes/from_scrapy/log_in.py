import spiderkit

values = {"username": "demo", "password": "demo"}
login = spiderkit.fetchers.Login("https://example.org/login", values)
with spiderkit.export.RowWriter("quotes.jsonl") as out:
    for page in spiderkit.crawl("https://example.org/saved", fetcher=login, follow=False):
        for text in page.css("span.text::text").getall():
            out.write(page, {"text": text})

import scrapy


class QuotesSpider(scrapy.Spider):
    name = "quotes"
    start_urls = ("https://example.org/",)

    def parse(self, response):
        for quote in response.css("div.quote"):
            context = {"text": quote.css("span.text::text").get()}
            yield from response.follow_all(quote.css("a.more"), self.details, cb_kwargs=context)
        yield from response.follow_all(css="li.next a")

    def details(self, response, text):
        yield {"text": text, "year": response.css(".year::text").re_first(r"\d+")}

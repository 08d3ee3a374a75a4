import scrapy


class QuotesSpider(scrapy.Spider):
    name = "quotes"
    start_urls = ("https://example.org/",)

    def parse(self, response):
        for quote in response.css("div.quote"):
            yield {
                "text": quote.css("span.text::text").get(),
                "author": quote.css("small.author::text").get(),
                "tags": quote.css("a.tag::text").getall(),
            }

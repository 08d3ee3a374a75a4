import scrapy


class QuotesSpider(scrapy.Spider):
    name = "quotes"
    start_urls = ("https://example.org/login",)

    def parse(self, response):
        values = {"username": "demo", "password": "demo"}
        yield scrapy.FormRequest.from_response(response, formdata=values, callback=self.saved)

    def saved(self, response):
        for text in response.css("span.text::text").getall():
            yield {"text": text}

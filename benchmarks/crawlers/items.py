"""What the scraping benchmark takes from a page. Scrapy and spiderkit run this same code."""

import json
from urllib.parse import urlsplit


def docs(page):
    yield {
        "title": page.css("title::text").get(),
        "headings": page.css("h2::text").getall(),
        "links": page.css("a::attr(href)").getall(),
    }


def table(rows):
    for row in rows:
        yield {
            "cells": [cell.css("::text").getall() for cell in row.css("td")],
            "link": row.css("a::attr(href)").get(),
        }


def paragraphs(elements):
    for element in elements:
        yield {
            "text": element.xpath("normalize-space()").get(),
            "links": [link.attrib.get("href") for link in element.css("a")],
        }


def mediawiki(page):
    yield from paragraphs(page.css(".mw-parser-output > p"))
    for revision in page.css("#pagehistory li"):
        yield {
            "date": revision.css(".mw-changeslist-date::text").get(),
            "user": revision.css(".mw-userlink bdi::text").get(),
            "bytes": revision.css(".history-size::text").re_first(r"[\d,]+"),
        }


def wordpress(page):
    for post in page.css("article"):
        yield {
            "title": post.css(".entry-title ::text").get(),
            "date": post.css("time::attr(datetime)").get(),
            "tags": post.xpath(".//a[@rel='tag']/text()").getall(),
        }
        yield from paragraphs(post.css(".entry-content > p"))


def datasette(page):
    return table(page.css("table.rows-and-columns tbody tr"))


def cgit(page):
    return table(page.css("table.list tr, table.commit-info tr"))


APPS = {job.__name__: job for job in (mediawiki, wordpress, datasette, cgit)}


def print_items(page, load):
    job = docs if load == "docs" else APPS[urlsplit(page.url).path.split("/")[1]]
    print(json.dumps([page.url, list(job(page))]))

import json


def test_article_text(output_of):
    (article,) = map(json.loads, output_of("article_text.py"))
    assert (article["author"], article["date"]) == ("City Desk", "2024-05-02")
    assert "The first ferry left at seven" in article["text"]
    assert "Front page" not in article["text"] and "About time" not in article["text"]

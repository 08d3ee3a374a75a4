site_name: spiderkit
strict: true
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.snippets:
      base_path: !relative $config_dir
      check_paths: true
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false

nav:
  - Quick start: index.md
  - Crawling:
      - Running a crawl: crawling.md
      - Following from the loop: following.md
      - When a crawl misses pages: missing-pages.md
      - Resuming: state.md
      - Sitemaps: sitemaps.md
      - URLs, traps and duplicates: urls.md
      - Content only: content-only.md
      - Revisiting: revisiting.md
      - APIs: apis.md
      - Logins: logins.md
      - Forms: forms.md
      - Scripts and browsers: browser.md
      - Many workers: scaling.md
  - Using the pages:
      - Reading the content: content.md
      - Selectors: selectors.md
      - Downloading files: files.md
      - Documents: documents.md
      - Search: search.md
      - Audits: audits.md
      - Exports: exports.md
  - The six parts:
      - Architecture: architecture.md
      - Frontier: frontier.md
      - Politeness: politeness.md
      - Fetcher: fetcher.md
      - Parser: parser.md
      - Prioritizer: prioritizers.md
      - Store: store.md
      - Testing: testing.md
  - Reference:
      - Recipes: recipes.md
      - API: api.md
      - Limits: limits.md
      - Benchmarks: benchmarks.md
      - Coming from Scrapy: from-scrapy.md
      - Compatibility: compatibility.md
      - Contributing: contributing.md
